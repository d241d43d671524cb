package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// requestFlags are the flags that create, validate and render share.
type requestFlags struct {
	*clusterFlags
	request     workflow.Request
	customFiles []string
	settings    settingsFlags
	network     networkFlags
	repos       repoFlags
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
	f, flags := &requestFlags{}, command.Flags()
	flags.SortFlags = false
	flags.VarP(sources{&f.request.Packages}, "package", "p",
		"a package: a directory, a file, a Git URL or builtin:NAME (repeatable, comma-separated)")
	flags.Var(sources{&f.request.Packages}, "package-dir", "the same as --package")
	f.repos.add(flags)
	flags.StringArrayVar(&f.request.Set, "set", nil, "set a package's value: `PACKAGE.KEY=VALUE` (repeatable)")
	flags.StringSliceVar(&f.request.Unset, "unset", nil,
		"forget a value that an earlier run has set, or all of a package's: `PACKAGE[.KEY]` (repeatable)")
	flags.StringArrayVar(&f.request.ValuesFiles, "values", nil, "a YAML `file` of values by package (repeatable)")
	flags.StringArrayVar(&f.request.PatchFiles, "patch", nil,
		"a `file` of kustomize patches (repeatable; --patch= drops the earlier ones)")
	flags.StringSliceVarP(&f.customFiles, "package-custom-file", "c", nil,
		"replace objects of argocd, gitea or nginx: `NAME:FILE` (repeatable)")
	flags.StringSliceVar(&f.request.Ignore, "ignore", nil,
		"silence a rule's findings, or those about an object or a file: `RULE[:TARGET]` (repeatable)")
	flags.BoolVar(&f.request.Offline, "offline", false, "take remote packages and charts from the cache only")
	f.clusterFlags = addClusterFlags(flags)
	flags.StringVar(&f.Name, "build-name", f.Name, "the old spelling of --name")
	flags.Lookup("build-name").Hidden = true
	f.settings.addPlatformFlags(command)
	f.network.addFetchFlags(flags)
	return f
}

// addNodeFlags adds those that only a real cluster has a use for.
func (f *requestFlags) addNodeFlags() {
	f.addContext()
	f.settings.addNodeFlags(f.flags)
	f.network.addClusterFlags(f.flags)
}

// addBuildFlags adds those that only a run has a use for.
func (f *requestFlags) addBuildFlags() {
	building := &f.request.Building
	f.flags.BoolVar(&building.Rebuild, "rebuild", false, "build the images even if their sources have not changed")
	f.flags.BoolVar(&building.Push, "push-images", false,
		"push the images that are built to the registries in their names, and do not copy them to the nodes")
	f.flags.StringSliceVar(&building.Trusted, "trust", nil,
		"let this remote `package` run its builds here, and read variables and files for its Secrets (repeatable)")
}

// build reads the file of flags, and returns the request. What is wrong with the flags is in its Problems.
func (f *requestFlags) build(ctx context.Context) workflow.Request {
	// Packages and values from both add up, and those typed come last, so that they win.
	typed := f.request
	f.request.Packages, f.request.Set, f.request.ValuesFiles = nil, nil, nil
	problems := f.readConfig(configKeys()...)
	request := f.request
	request.Packages = append(request.Packages, typed.Packages...)
	request.Set = append(request.Set, typed.Set...)
	request.ValuesFiles = append(request.ValuesFiles, typed.ValuesFiles...)
	f.config.acquitSets(typed.Set)
	request.Name, request.Context = f.Name, f.Context

	request.Repos = f.repos.build(f.flags, &problems)
	if !slices.Contains(request.PatchFiles, "") {
		request.InlinePatches = f.config.inline("patches")
	}
	request.InlineValues, request.Images = f.config.inline("values"), f.config.inline("images")
	request.Network = f.network.build(f.flags, &problems)
	request.Edits = f.settings.edits(request.Network.Trusting(ctx), f.flags, &problems)
	request.CustomFiles = map[string][]string{}
	for _, custom := range f.customFiles {
		component, file, found := strings.Cut(custom, ":")
		if !found || !slices.Contains(core.Components(), component) {
			problems.Errorf(problem.Place{File: "-c " + custom}, "write argocd:FILE, gitea:FILE or nginx:FILE%s",
				problem.Suggest(component, core.Components()))
			continue
		}
		request.CustomFiles[component] = append(request.CustomFiles[component], file)
	}
	request.Problems, request.Origins = problems, f.origins(request)
	return request
}

// buildOffline is build for a command that uses no cluster. It says what it goes by, unless that was typed.
func (f *requestFlags) buildOffline(ctx context.Context, console *console) workflow.Request {
	request := f.build(ctx)
	if f.config.path != "" {
		console.note(f.notice())
	} else if len(request.Packages)+len(request.Repos.Dirs) == 0 {
		console.note("no -p is given and no " + configName + " is used, so this covers only the built-in packages")
	}
	return request
}
