package workflow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// unknownOrigin is that of a choice which a release without origins has stored.
const unknownOrigin = "an earlier run"

// Config returns a file of flags that makes the same platform, with a comment on where each value came from.
// The paths that lie below top start from dir, where the file is to be saved.
func (p *Platform) Config(ctx context.Context, dir, top string) ([]byte, error) {
	state, err := record.NewStore(p.client).Read(ctx)
	if err != nil {
		return nil, err
	}
	installed, err := planOf(state)
	if err != nil {
		return nil, err
	}
	catalog, err := Catalog()
	if err != nil {
		return nil, err
	}
	w := configWriter{state: state, dir: dir, top: top, root: &yaml.Node{Kind: yaml.MappingNode}}
	w.settings()
	w.packages(catalog.Reference)
	w.repositories()
	w.values()
	w.files()
	w.patches()
	w.images(installed)
	w.root.HeadComment = "What the cluster " + p.Name + " remembers. Each comment says where a value came from."
	w.root.FootComment = strings.Join(append(w.remarks, typedOnly(state, installed)...), "\n")
	return yamldoc.Encode(yamldoc.Document{Node: w.root})
}

// flagValues returns the settings that are not the default, as their flags take them. A list is joined by spaces.
func flagValues(s Settings, secrets credentials.Credentials) map[string]string {
	all := func(s Settings) map[string]string {
		p, node := s.Platform, s.Node
		var ports []string
		for _, m := range node.ExtraPorts {
			ports = append(ports, fmt.Sprintf("%d:%d", m.HostPort, m.ContainerPort))
		}
		return map[string]string{
			"host": p.Host, "port": strconv.Itoa(p.Port), "protocol": p.Protocol, "external-url": p.ExternalURL,
			"ingress-host-name": p.IngressHost, "use-path-routing": fmt.Sprint(p.PathRouting),
			"dev-password": fmt.Sprint(p.DevPassword), "core-only": fmt.Sprint(s.Selection.CoreOnly),
			"without":      strings.Join(sortedSet(slices.Concat(s.Selection.Without, s.Selection.Removed)), " "),
			"kube-version": node.KubeVersion, "workers": strconv.Itoa(node.Workers), "extra-ports": strings.Join(ports, " "),
		}
	}
	values, standard := all(s), all(target.Defaults(""))
	maps.DeleteFunc(values, func(flag, text string) bool { return text == standard[flag] || text == "" })
	var mirrors []string
	for registry, mirror := range secrets.Network.Mirrors {
		mirrors = append(mirrors, registry+"="+mirror.Server+mirror.Prefix)
	}
	if len(mirrors) > 0 {
		values["registry-mirror"] = strings.Join(sortedSet(mirrors), " ")
	}
	return values
}

// typedOnly says what else a run needs to make the same platform.
func typedOnly(state *record.State, installed *plan.Plan) (remarks []string) {
	var flags, sources []string
	if address := state.Node.ListenAddress; address != "" && address != settings.DefaultNode().ListenAddress {
		flags = append(flags, "--listen-address "+address)
	}
	if file := state.Node.RegistryConfig; file != "" {
		flags = append(flags, "--registry-config="+file)
	}
	for _, file := range state.Stored.Repositories.Logins {
		flags = append(flags, "--repo-creds "+file.Name)
	}
	for _, w := range wantedOf(installed) {
		sources = append(sources, w.Private()+" for "+w.pkg.Name)
	}
	for _, pkg := range installed.Packages {
		reads := slices.ContainsFunc(wantedOf(installed), func(w wanted) bool { return w.pkg == pkg })
		if pkg.Remote() && (reads || len(pkg.Spec.Images) > 0) {
			flags = append(flags, "--trust "+pkg.Name)
		}
	}
	if len(flags) > 0 {
		remarks = append(remarks, oneLine("A file cannot hold these, so type them: "+strings.Join(flags, " ")))
	}
	if len(sources) > 0 {
		remarks = append(remarks, oneLine("Secrets read "+strings.Join(sortedSet(sources), ", ")+"."))
	}
	if state.Credentials.Network.Proxy.On() {
		remarks = append(remarks, "It has a proxy, from HTTP_PROXY and HTTPS_PROXY.")
	}
	return remarks
}
