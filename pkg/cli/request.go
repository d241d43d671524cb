package cli

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

const coreOnlyVariable = "IDPBUILDER_CORE_ONLY"

// requestFlags are the flags that create, validate and render share.
type requestFlags struct {
	request workflow.Request
	flags   *pflag.FlagSet
	// given holds the values of the settings' flags. Only those that were set are used.
	given            workflow.Settings
	port, extraPorts string
	kindConfig       string
	config           string
	registryConfig   []string
	customFiles      []string
	network          networkFlags
}

// sources is -p or --package-dir. Both add to one list, whose order decides which package wins.
type sources struct{ list *[]string }

func (s sources) String() string { return "" }
func (s sources) Type() string   { return "source" }

func (s sources) Set(value string) error {
	parts := strings.Split(value, ",")
	if _, err := os.Stat(value); err == nil { // a comma in a directory's name
		parts = []string{value}
	}
	*s.list = append(*s.list, slices.DeleteFunc(parts, func(part string) bool { return part == "" })...)
	return nil
}

func addRequestFlags(command *cobra.Command) *requestFlags {
	f, flags := &requestFlags{flags: command.Flags()}, command.Flags()
	p, standard := &f.given.Platform, settings.Default()
	flags.SortFlags = false
	flags.VarP(sources{list: &f.request.Packages}, "package", "p", "a package: a directory, a file, a Git URL or builtin:NAME (repeatable, comma-separated)")
	flags.Var(sources{list: &f.request.Packages}, "package-dir", "the same as --package")
	flags.StringArrayVar(&f.request.Set, "set", nil, "set a package's value: `PACKAGE.KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&f.request.ValuesFiles, "values", nil, "a YAML `file` of values by package (repeatable)")
	flags.StringArrayVar(&f.request.PatchFiles, "patch", nil, "a `file` of kustomize patches (repeatable; --patch= drops the earlier ones)")
	flags.StringSliceVarP(&f.customFiles, "package-custom-file", "c", nil, "replace objects of argocd, gitea or nginx: `NAME:FILE` (repeatable)")
	flags.StringSliceVar(&f.given.Selection.Without, "without", nil, "leave out these `members` of the reference implementation")
	flags.BoolVar(&f.given.Selection.CoreOnly, "core-only", false, "leave out the whole reference implementation (or set "+coreOnlyVariable+"=1)")
	flags.BoolVar(&f.request.Offline, "offline", false, "take remote packages and charts from the cache only")
	flags.StringVar(&f.request.Name, "name", standard.Name, "the cluster's name")
	flags.StringVar(&f.request.Name, "build-name", standard.Name, "the old spelling of --name")
	_ = flags.MarkHidden("build-name") // the flag exists
	flags.StringVar(&p.Host, "host", standard.Host, "the platform's host name")
	flags.StringVar(&f.port, "port", strconv.Itoa(standard.Port), "the platform's port")
	flags.StringVar(&p.Protocol, "protocol", standard.Protocol, "https or http")
	flags.BoolVar(&p.PathRouting, "use-path-routing", false, "serve HOST/argocd in place of argocd.HOST")
	flags.StringVar(&p.IngressHost, "ingress-host-name", "", "the host name under which a proxy in front reaches the ingress")
	flags.StringVar(&p.ExternalURL, "external-url", "", "the URL of a proxy in front, for links and logins")
	flags.BoolVar(&p.DevPassword, "dev-password", false, `use the password "developer" for Argo CD and Gitea`)
	flags.StringVar(&f.given.Node.KubeVersion, "kube-version", settings.DefaultNode().KubeVersion, "the Kubernetes version")
	f.network.addFetchFlags(flags)
	flags.StringVar(&f.config, "config", "", "a `file` of flags (default: "+configFile+", if there is one; --config= for none)")
	_ = command.RegisterFlagCompletionFunc("without", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		catalog, err := workflow.Catalog()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return catalog.Reference, cobra.ShellCompDirectiveNoFileComp
	})
	return f
}

// addNodeFlags adds those that only a real cluster has a use for.
func (f *requestFlags) addNodeFlags() {
	addContext(f.flags, &f.request.Context)
	f.flags.IntVar(&f.given.Node.Workers, "workers", 0, "the `number` of worker nodes beside the control plane")
	f.flags.StringVar(&f.given.Node.ListenAddress, "listen-address", settings.DefaultNode().ListenAddress, "the address that ports are published on")
	f.flags.StringVar(&f.extraPorts, "extra-ports", "", "more ports to publish: `HOST:NODE,...`")
	f.flags.StringVar(&f.kindConfig, "kind-config", "", "a kind configuration, as a Go template: a `path` or a URL")
	f.flags.StringSliceVar(&f.registryConfig, "registry-config", nil, "give the kubelet the first of these credential `files` that exists (alone: Podman's, then Docker's)")
	f.flags.Lookup("registry-config").NoOptDefVal = usualFiles
	f.network.addClusterFlags(f.flags)
}

// usualFiles is the value of a bare --registry-config. The paths themselves would widen every line of the help.
const usualFiles = "usual"

func (f *requestFlags) registryFiles() []string {
	if slices.Equal(f.registryConfig, []string{usualFiles}) {
		return []string{"$XDG_RUNTIME_DIR/containers/auth.json", "$HOME/.docker/config.json"}
	}
	return f.registryConfig
}

// build returns the request. What is wrong with the flags is in its Problems.
func (f *requestFlags) build(ctx context.Context) workflow.Request {
	problems := f.readConfig()
	request, given := f.request, f.given
	request.Network, request.Problems = f.network.build(f.flags)
	request.Problems.Add(problems)
	ctx = request.Network.Trusting(ctx)
	edit := func(flag string, parse func() error, apply func(*workflow.Settings)) {
		if !f.flags.Changed(flag) {
			return
		}
		if parse != nil {
			if err := parse(); err != nil {
				request.Problems.Errorf(problem.Place{File: "--" + flag}, "%s", strings.TrimPrefix(err.Error(), "--"+flag+": "))
				return
			}
		}
		request.Edits = append(request.Edits, apply)
	}
	p, n := &given.Platform, &given.Node
	edit("host", nil, func(s *workflow.Settings) { s.Platform.Host = strings.ToLower(p.Host) })
	edit("protocol", nil, func(s *workflow.Settings) { s.Platform.Protocol = strings.ToLower(p.Protocol) })
	edit("use-path-routing", nil, func(s *workflow.Settings) { s.Platform.PathRouting = p.PathRouting })
	edit("ingress-host-name", nil, func(s *workflow.Settings) { s.Platform.IngressHost = strings.ToLower(p.IngressHost) })
	edit("external-url", nil, func(s *workflow.Settings) { s.Platform.ExternalURL = strings.ToLower(p.ExternalURL) })
	edit("dev-password", nil, func(s *workflow.Settings) { s.Platform.DevPassword = p.DevPassword })
	edit("without", nil, func(s *workflow.Settings) { s.Selection.Without = given.Selection.Without })
	edit("core-only", nil, func(s *workflow.Settings) { s.Selection.CoreOnly = given.Selection.CoreOnly })
	edit("listen-address", nil, func(s *workflow.Settings) { s.Node.ListenAddress = n.ListenAddress })
	edit("workers", nil, func(s *workflow.Settings) { s.Node.Workers = n.Workers })
	edit("kube-version", nil, func(s *workflow.Settings) { s.Node.KubeVersion = "v" + strings.TrimPrefix(n.KubeVersion, "v") })
	edit("port", func() (err error) { p.Port, err = settings.ParsePort(f.port); return err },
		func(s *workflow.Settings) { s.Platform.Port = p.Port })
	edit("extra-ports", func() (err error) { n.ExtraPorts, err = settings.ParsePortMappings(f.extraPorts); return err },
		func(s *workflow.Settings) { s.Node.ExtraPorts = n.ExtraPorts })
	edit("registry-config", func() (err error) { n.RegistryConfig, err = cluster.FindRegistryConfig(f.registryFiles()); return err },
		func(s *workflow.Settings) { s.Node.RegistryConfig = n.RegistryConfig })
	if f.kindConfig != "" {
		edit("kind-config", func() (err error) { n.KindConfig, err = cluster.ReadKindConfig(ctx, f.kindConfig); return err },
			func(s *workflow.Settings) { s.Node.KindConfig = n.KindConfig })
	}
	if text := os.Getenv(coreOnlyVariable); text != "" && !f.flags.Changed("core-only") {
		coreOnly, err := strconv.ParseBool(text)
		if err != nil {
			request.Problems.Errorf(problem.Place{File: coreOnlyVariable}, "%q is neither 1 nor 0", text)
		}
		request.Edits = append(request.Edits, func(s *workflow.Settings) { s.Selection.CoreOnly = coreOnly })
	}
	request.CustomFiles = map[string][]string{}
	for _, custom := range f.customFiles {
		component, file, found := strings.Cut(custom, ":")
		if !found || !slices.Contains(core.Components(), component) {
			request.Problems.Errorf(problem.Place{File: "-c " + custom}, "write argocd:FILE, gitea:FILE or nginx:FILE%s", problem.Suggest(component, core.Components()))
			continue
		}
		request.CustomFiles[component] = append(request.CustomFiles[component], file)
	}
	return request
}
