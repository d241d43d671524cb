package render

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// buildOptions returns the flags of kustomize build.
func (r *Renderer) buildOptions() []string {
	return strings.Fields(cmp.Or(r.BuildOptions, "--enable-helm"))
}

// kustomizeOptions reads the flags of kustomize build. Whatever they say, the options allow no plugin:
// hasPlugins tells whether Argo CD would run one.
func kustomizeOptions(args []string, helm types.HelmConfig) (options *krusty.Options, hasPlugins bool, err error) {
	options = krusty.MakeDefaultOptions()
	flags := pflag.NewFlagSet("build", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.BoolVar(&helm.Enabled, "enable-helm", false, "")
	flags.BoolVar(&hasPlugins, "enable-alpha-plugins", false, "")
	flags.BoolVar(&options.AddManagedbyLabel, "enable-managedby-label", false, "")
	apiVersions := flags.StringArray("helm-api-versions", nil, "")
	restrictor := flags.String("load-restrictor", types.LoadRestrictionsRootOnly.String(), "")
	reorder := flags.String("reorder", string(krusty.ReorderOptionUnspecified), "")
	if err := flags.Parse(args); err != nil {
		return nil, false, problem.New("kustomize.buildOptions in argocd-cm: %v", err)
	}
	if *restrictor == types.LoadRestrictionsNone.String() || *restrictor == "none" {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	helm.ApiVersions = append(*apiVersions, helm.ApiVersions...)
	options.Reorder, options.PluginConfig.HelmConfig = krusty.ReorderOption(*reorder), helm
	return options, hasPlugins, nil
}
