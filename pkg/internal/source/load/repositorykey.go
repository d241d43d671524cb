package load

import (
	"strings"
)

// RepositoryKey returns what all the spellings of one Git URL have in common: its host and its path, in lower case.
// The protocol, the login, the port and the ending .git make no difference.
func RepositoryKey(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = url
	}
	host, name, _ := strings.Cut(rest, "/")
	host, port, _ := strings.Cut(host[strings.LastIndex(host, "@")+1:], ":")
	if isNumber := strings.Trim(port, "0123456789") == ""; !hasScheme || !isNumber {
		name = port + "/" + name // as in git@host:owner/name
	}
	name = strings.TrimSuffix(strings.Trim(name, "/"), ".git")
	// Some hosts have another name for SSH, and Azure DevOps and Bitbucket Server another path too.
	for _, prefix := range []string{"ssh.", "altssh.", "www."} {
		host = strings.TrimPrefix(host, prefix)
	}
	if host == "dev.azure.com" {
		name = strings.Replace(strings.TrimPrefix(name, "v3/"), "/_git/", "/", 1)
	} else if strings.Count(name, "/") == 2 {
		name = strings.TrimPrefix(name, "scm/")
	}
	return host + "/" + name
}
