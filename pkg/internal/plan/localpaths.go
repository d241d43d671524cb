package plan

import (
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// repositoryPrefix starts the URL of every published repository.
const repositoryPrefix = core.GiteaInternalURL + "/" + core.GiteaUser + "/"

// LocalPaths returns a function that rewrites, in any text, the URLs under which the packages'
// directories are published to those directories as the user named them.
func LocalPaths(packages []*Package) func(text string) string {
	origins := map[string]string{}
	for _, pkg := range packages {
		for _, repository := range pkg.Published() {
			origins[repository.Name] = repository.Origin
		}
	}
	// A dot at the end is that of a sentence.
	url := regexp.MustCompile(regexp.QuoteMeta(repositoryPrefix) + `[\w.-]*[\w-]/?`)
	return func(text string) string {
		if !strings.Contains(text, repositoryPrefix) {
			return text
		}
		return url.ReplaceAllStringFunc(text, func(found string) string {
			name, hasPath := strings.CutSuffix(strings.TrimPrefix(found, repositoryPrefix), "/")
			switch origin, known := origins[strings.TrimSuffix(name, ".git")]; {
			case !known:
				return found
			case hasPath:
				return strings.TrimPrefix(origin+"/", "./")
			default:
				return origin
			}
		})
	}
}
