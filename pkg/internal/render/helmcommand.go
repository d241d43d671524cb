package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/pflag"
)

// isHelmCall reports whether kustomize started this process as its helm command, with args.
// Kustomize sets three variables in a pattern of its own, and uses three forms of arguments, none of them ours.
func isHelmCall(args []string) bool {
	home := os.Getenv("HELM_CONFIG_HOME")
	fromKustomize := os.Getenv("HELM_CACHE_HOME") == home+"/.cache" && os.Getenv("HELM_DATA_HOME") == home+"/.data"
	if home == "" || !fromKustomize || len(args) < 2 {
		return false
	}
	return slices.Equal(args, []string{"version", "--short"}) || args[0] == "template" || args[0] == "pull"
}

// serveAsHelm answers a call for which isHelmCall holds, and returns the exit code.
//
// It serves only this package's own runs of kustomize, which fetch each chart beforehand.
// So it never uses the network, and reads no chart outside their work space.
func serveAsHelm(args []string) int {
	err := errors.New(notPrepared)
	if args[0] == "version" {
		_, err = fmt.Println(helmVersion)
	} else if args[0] == "template" && len(args) > 2 {
		varying := newVariation()
		varying.begin(os.Getenv(repeatableVariable) == "true")
		err = cmp.Or(helmTemplate(args[1], args[2], args[3:]), leaveVaries(varying.names()))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s%v%s\n", helmSays, err, helmSaid)
		return 1
	}
	return 0
}

// repeatableVariable hands Renderer.Repeatable through kustomize to its helm command.
const repeatableVariable = "IDPBUILDER_RENDER_REPEATABLE"

// variesFile takes Output.Varies back from the helm command to its worker, whose temporary directory is its own.
func variesFile() string { return filepath.Join(os.TempDir(), "varies") }

func leaveVaries(names []string) error {
	if len(names) == 0 {
		return nil
	}
	return os.WriteFile(variesFile(), []byte(strings.Join(append(takeVaries(), names...), " ")), 0o600)
}

func takeVaries() []string {
	text, _ := os.ReadFile(variesFile()) // Mostly there is none.
	_ = os.Remove(variesFile())
	return strings.Fields(string(text))
}

// These mark Helm's error in the text that kustomize makes of it.
const (
	helmSays    = "helm: «"
	helmSaid    = "»"
	notPrepared = "a chart must be listed under helmCharts, or in a file under generators"
)

func helmTemplate(name, dir string, args []string) error {
	r := release{name: name}
	flags := pflag.NewFlagSet("template", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&r.namespace, "namespace", "", "")
	flags.StringVar(&r.kubeVersion, "kube-version", "", "")
	flags.StringSliceVar(&r.apiVersions, "api-versions", nil, "")
	flags.BoolVar(&r.includeCRDs, "include-crds", false, "")
	flags.BoolVar(&r.skipTests, "skip-tests", false, "")
	flags.BoolVar(&r.skipHooks, "no-hooks", false, "")
	flags.Bool("debug", false, "")
	flags.Bool("devel", false, "")
	nameTemplate := flags.String("name-template", "", "")
	valueFiles := flags.StringArrayP("values", "f", nil, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if name == "--generate-name" {
		r.name = "release-name"
	}
	if *nameTemplate != "" {
		var text strings.Builder
		parsed, err := template.New("nameTemplate").Funcs(sprigFunctions()).Parse(*nameTemplate)
		if err == nil {
			err = parsed.Execute(&text, nil)
		}
		if err != nil {
			return err
		}
		r.name = text.String()
	}
	if !strings.HasPrefix(filepath.Clean(dir), workspacePrefix()) {
		return errors.New(notPrepared)
	}
	c, err := loadChart(&repository{label: filepath.ToSlash(dir), storage: disk(dir)}, ".")
	if err != nil {
		return err
	}
	values := map[string]any{}
	for _, file := range *valueFiles {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if values, err = addValues(values, text); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
	}
	files, err := r.render(c, values)
	for _, file := range files {
		text := strings.TrimSuffix(string(file.Data), "\n")
		if _, err := fmt.Printf("---\n# Source: %s\n%s\n", file.Name, text); err != nil {
			return err
		}
	}
	return err
}
