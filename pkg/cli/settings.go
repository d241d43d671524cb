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
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

const (
	coreOnlyVariable = "IDPBUILDER_CORE_ONLY"
	// usualFiles is the value of a bare --registry-config. The paths themselves would widen every line of the help.
	usualFiles = "usual"
)

// settingsFlags are the flags that a cluster remembers. Only those that were given change anything.
type settingsFlags struct {
	given workflow.Settings
	// These are parsed later, so that their faults are reported together with the rest.
	port, extraPorts, kindConfig string
	registryConfig               []string
}

// addAddressFlags adds those that decide the platform's host names and port.
func (f *settingsFlags) addAddressFlags(flags *pflag.FlagSet) {
	p, standard := &f.given.Platform, settings.Default()
	flags.StringVar(&p.Host, "host", standard.Host, "the platform's host name")
	flags.StringVar(&f.port, "port", strconv.Itoa(standard.Port), "the platform's port")
	flags.BoolVar(&p.PathRouting, "use-path-routing", false, "serve HOST/argocd in place of argocd.HOST")
}

func (f *settingsFlags) addPlatformFlags(command *cobra.Command) {
	p, selection, flags := &f.given.Platform, &f.given.Selection, command.Flags()
	flags.StringSliceVar(&selection.Without, "without", nil, "leave out these `members` of the reference implementation")
	flags.BoolVar(&selection.CoreOnly, "core-only", false,
		"leave out the whole reference implementation (or set "+coreOnlyVariable+"=1)")
	f.addAddressFlags(flags)
	flags.StringVar(&p.Protocol, "protocol", settings.Default().Protocol, "https or http")
	flags.StringVar(&p.IngressHost, "ingress-host-name", "",
		"the host name under which a proxy in front reaches the ingress")
	flags.StringVar(&p.ExternalURL, "external-url", "", "the URL of a proxy in front, for links and logins")
	flags.BoolVar(&p.DevPassword, "dev-password", false, `use the password "developer" for Argo CD and Gitea`)
	flags.StringVar(&f.given.Node.KubeVersion, "kube-version", settings.DefaultNode().KubeVersion,
		"the Kubernetes version")
	_ = command.RegisterFlagCompletionFunc("without", completeMembers) // the flag exists
}

func completeMembers(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	catalog, err := workflow.Catalog()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return catalog.Reference, cobra.ShellCompDirectiveNoFileComp
}

func (f *settingsFlags) addNodeFlags(flags *pflag.FlagSet) {
	node := &f.given.Node
	flags.IntVar(&node.Workers, "workers", 0, "the `number` of worker nodes beside the control plane")
	flags.StringVar(&node.ListenAddress, "listen-address", settings.DefaultNode().ListenAddress,
		"the address that ports are published on")
	flags.StringVar(&f.extraPorts, "extra-ports", "", "more ports to publish: `HOST:NODE,...`")
	flags.StringVar(&f.kindConfig, "kind-config", "", "a kind configuration, as a Go template: a `path` or a URL")
	flags.StringSliceVar(&f.registryConfig, "registry-config", nil,
		"give the kubelet the first of these credential `files` that exists (alone: Podman's, then Docker's)")
	flags.Lookup("registry-config").NoOptDefVal = usualFiles
}

// edits returns a change of the settings for each flag that was given, and adds the flags' faults to problems.
func (f *settingsFlags) edits(
	ctx context.Context, flags *pflag.FlagSet, problems *problem.List,
) (edits []func(*workflow.Settings)) {
	type target = *workflow.Settings
	edit := func(flag string, err error, apply func(target)) {
		if !flags.Changed(flag) {
			return
		} else if err != nil {
			problems.Errorf(problem.Place{File: "--" + flag}, "%s", strings.TrimPrefix(err.Error(), "--"+flag+": "))
			return
		}
		edits = append(edits, apply)
	}
	p, node, selection := f.given.Platform, f.given.Node, f.given.Selection
	edit("host", nil, func(s target) { s.Platform.Host = strings.ToLower(p.Host) })
	edit("protocol", nil, func(s target) { s.Platform.Protocol = strings.ToLower(p.Protocol) })
	edit("use-path-routing", nil, func(s target) { s.Platform.PathRouting = p.PathRouting })
	edit("ingress-host-name", nil, func(s target) { s.Platform.IngressHost = strings.ToLower(p.IngressHost) })
	edit("external-url", nil, func(s target) { s.Platform.ExternalURL = strings.ToLower(p.ExternalURL) })
	edit("dev-password", nil, func(s target) { s.Platform.DevPassword = p.DevPassword })
	edit("without", nil, func(s target) { s.Selection.Without = selection.Without })
	edit("core-only", nil, func(s target) { s.Selection.CoreOnly = selection.CoreOnly })
	edit("listen-address", nil, func(s target) { s.Node.ListenAddress = node.ListenAddress })
	edit("workers", nil, func(s target) { s.Node.Workers = node.Workers })
	edit("kube-version", nil, func(s target) { s.Node.KubeVersion = "v" + strings.TrimPrefix(node.KubeVersion, "v") })

	port, err := settings.ParsePort(f.port)
	edit("port", err, func(s target) { s.Platform.Port = port })
	extraPorts, err := settings.ParsePortMappings(f.extraPorts)
	edit("extra-ports", err, func(s target) { s.Node.ExtraPorts = extraPorts })
	if flags.Changed("registry-config") {
		file, err := cluster.FindRegistryConfig(f.registryFiles())
		edit("registry-config", err, func(s target) { s.Node.RegistryConfig = file })
	}
	if f.kindConfig != "" {
		template, err := cluster.ReadKindConfig(ctx, f.kindConfig)
		edit("kind-config", err, func(s target) { s.Node.KindConfig = template })
	}
	if text := os.Getenv(coreOnlyVariable); text != "" && !flags.Changed("core-only") {
		coreOnly, err := strconv.ParseBool(text)
		if err != nil {
			problems.Errorf(problem.Place{File: coreOnlyVariable}, "%q is neither 1 nor 0", text)
		}
		edits = append(edits, func(s target) { s.Selection.CoreOnly = coreOnly })
	}
	return edits
}

func (f *settingsFlags) registryFiles() []string {
	if slices.Equal(f.registryConfig, []string{usualFiles}) {
		return []string{"$XDG_RUNTIME_DIR/containers/auth.json", "$HOME/.docker/config.json"}
	}
	return f.registryConfig
}
