package core

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// giteaReader is the user as whom Argo CD reads Gitea on a platform that other machines can reach.
// It belongs to no team, so it sees what anyone sees on loopback: the public repositories.
const giteaReader = "idpbuilder-argocd"

const giteaClosedINI = `
[service]
DISABLE_REGISTRATION = true
REQUIRE_SIGNIN_VIEW = true
`

// readerPassword is derived from a stored secret, so that a cluster has it whichever release made its credentials.
func readerPassword(c credentials.Credentials) string {
	mac := hmac.New(sha256.New, []byte(c.GiteaSecretKey))
	mac.Write([]byte(giteaReader))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// closeGitea adds to the files that Gitea starts from, so that it offers nothing to a visitor with no login.
func closeGitea(files map[string]string, c credentials.Credentials) {
	files["platform.ini"] += giteaClosedINI
	files["reader-username"], files["reader-password"] = giteaReader, readerPassword(c)
}

// addGiteaLogins gives Argo CD the reader's login for Gitea's addresses inside and outside the cluster.
func (b *builder) addGiteaLogins(p settings.Platform, c credentials.Credentials) {
	// Argo CD takes the longest prefix that matches. The first is cut short, so that a user's own login wins.
	for _, login := range []struct{ name, prefix string }{
		{"idpbuilder-gitea-internal", "http://my-gitea-http.gitea.svc"},
		{"idpbuilder-gitea-external", p.URL(Gitea)},
	} {
		metadata := b.named(login.name)
		metadata["labels"] = fields{"argocd.argoproj.io/secret-type": "repo-creds"}
		b.addSecret(metadata, map[string]string{
			"url": login.prefix, "username": giteaReader, "password": readerPassword(c),
		})
	}
}
