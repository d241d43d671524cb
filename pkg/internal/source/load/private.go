package load

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// withholdPrivate takes files of credentials out of a directory, since its repository in Gitea is public.
// One that a manifest reads has to be published, and gets a warning.
func (r *reader) withholdPrivate(dir string, files filetree.Tree) {
	var reads []fileRead
	var searched bool
	for _, name := range files.Paths() {
		what := credentialIn(name, files[name])
		if what == "" || inChart(files, name) { // Helm reads every template, and one may print a kubeconfig
			continue
		}
		if !searched { // only now, because most directories have no such file
			reads, searched = r.fileReads(dir, files), true
		}
		shown, names := r.src.Path(path.Join(dir, name)), aliases(files, name)
		i := slices.IndexFunc(reads, func(read fileRead) bool { return slices.ContainsFunc(names, read.matches) })
		if i >= 0 {
			r.problems.Warnf(problem.Place{File: shown}, "looks like %s, and is published to a public repository "+
				"in Gitea because %s refers to it: keep real secrets out of it", what, reads[i].by)
			continue
		}
		// Its links go too, since Argo CD refuses a repository with a link to nothing.
		for _, alias := range names {
			delete(files, alias)
		}
		r.src.Notes = append(r.src.Notes, fmt.Sprintf(
			"%s is not published: it looks like %s, and no manifest refers to it. Have Git ignore it", shown, what))
	}
}

// aliases returns a file's name, and the names that links give it.
func aliases(files filetree.Tree, name string) []string {
	names := []string{name}
	for link, file := range files {
		if file.Link == "" {
			continue
		}
		if rest, ok := strings.CutPrefix(name+"/", path.Join(path.Dir(link), file.Link)+"/"); ok {
			names = append(names, path.Join(link, rest))
		}
	}
	return names
}

// credentialIn says what kind of credential a file holds, or nothing. Manifests and Helm values are never one,
// whatever is in them: they are what the user asked to deploy.
func credentialIn(name string, file filetree.File) string {
	base := strings.ToLower(path.Base(name))
	extension, text := path.Ext(base), yamldoc.Text(file.Data)
	// The search for a word spares nearly every file the expression.
	has := func(word, expression string) bool {
		return bytes.Contains(text, []byte(word)) && regexp.MustCompile(expression).Match(text)
	}
	isManifest := func() bool { return has("kind", `(?m)(^|[{,\s]")kind"?\s*:`) }
	switch {
	case len(text) == 0, slices.Contains([]string{".example", ".sample", ".template", ".dist"}, extension):
		return ""
	case has("clusters", `(?m)^kind: *["']?Config["']?\s*$|(?s)\A\s*\{.*"kind": *"Config"`) &&
		has("users", `(?m)^users:|"users":`) && !has("metadata", `(?m)^metadata:|"metadata":`):
		return "a kubeconfig"
	case extension == ".json" && has("PRIVATE KEY", `"private_key": *"-----BEGIN`) && !isManifest():
		return "a service account's key"
	case extension == ".json" && has(`"auths"`, `"(auth|identitytoken|password)": *"[^"]`) && !isManifest():
		return "a registry login"
	case yamldoc.IsYAML(base), slices.Contains([]string{".jsonnet", ".libsonnet", ".tpl"}, extension):
		return ""
	case extension == ".env", strings.HasPrefix(base, ".env."), base == ".envrc":
		return "an environment file"
	case has("PRIVATE KEY", `(?m)^-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----\r?$`),
		has("AGE-SECRET-KEY-", `(?m)^AGE-SECRET-KEY-`), has("PuTTY-User-Key-File-", `\APuTTY`),
		slices.Contains([]string{".p12", ".pfx", ".jks", ".keystore"}, extension):
		return "a private key"
	case extension == ".tfstate", strings.HasSuffix(base, ".tfstate.backup"):
		return "Terraform's state"
	case slices.Contains([]string{".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token"}, base),
		base == ".npmrc" && has("_", `_(auth|authToken|password) *= *[^$\s]`),
		has("aws_secret_access_key", `(?m)^aws_secret_access_key *= *[\w/+]`):
		return "a file of logins"
	}
	return ""
}
