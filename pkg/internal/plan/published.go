package plan

import (
	"net/url"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// locate turns an extension's value cnoe://FILE into the address at which pods find that file in Gitea.
func (c *composer) locate(by *Package, extension spec.Extension) spec.Extension {
	reference := extension.Value.YAML.Value
	if !strings.HasPrefix(reference, "cnoe://") {
		return extension
	}
	file := load.DirectoryOf(reference)
	// Repositories are named after composition, so this names them in the same way beforehand.
	names := newRepositoryNamer()
	for _, pkg := range c.plan.Packages {
		for _, app := range pkg.Applications {
			for _, published := range load.References(app.Document) {
				dir := load.DirectoryOf(published.Value)
				name := names.of(c.Platform.Name, app, dir, pkg.Directories[dir])
				rest, inside := strings.CutPrefix(file, dir+"/")
				if _, found := pkg.Trees[dir][rest]; found && pkg == by && (inside || dir == ".") {
					path := url.URL{Path: "/" + core.GiteaUser + "/" + name + "/src/branch/" + Branch + "/" + rest}
					extension.Value.YAML = yamldoc.Scalar(core.GiteaInternalURL + path.EscapedPath())
					return extension
				}
			}
		}
	}
	c.problems.Errorf(extension.At, "%s: no such file in a directory that this package's Applications publish", reference)
	return extension
}
