package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// origins says where each flag that the cluster remembers has been given.
func (f *requestFlags) origins(request workflow.Request) map[string]workflow.Origin {
	origins := map[string]workflow.Origin{}
	add := func(key, flag string, files ...string) {
		origin := workflow.Origin{From: "--" + flag}
		if at, fromFile := f.config.place(flag); fromFile {
			origin.From = at.String()
		}
		for _, name := range files {
			if strings.Contains(name, "://") {
				origin.Files = append(origin.Files, fetch.Redact(name))
			} else if ref, err := fetch.Parse(name); err == nil && ref.Path != "" {
				full, _ := filepath.Abs(ref.Path) // Reading reports a current directory that is gone.
				origin.Files = append(origin.Files, full)
			}
		}
		origins[key] = origin
	}
	files := map[string][]string{
		"kind-config": {f.settings.kindConfig}, "extra-ca": f.network.extraCA,
		"tls-cert": {f.network.cert}, "tls-key": {f.network.key},
	}
	for _, flag := range configKeys() {
		forgotten := slices.Contains(additiveKeys(), flag) || flag == "timeout" || flag == "grace-period"
		if f.flags.Changed(flag) && !forgotten {
			add("--"+flag, flag, files[flag]...)
		}
	}
	if !isTyped(f.flags, "name") {
		origins["--name"] = workflow.Origin{From: "the default"}
	}
	if os.Getenv(coreOnlyVariable) != "" && !f.flags.Changed("core-only") {
		origins["--core-only"] = workflow.Origin{From: "$" + coreOnlyVariable}
	}
	for component, names := range request.CustomFiles {
		add("--package-custom-file "+component, "package-custom-file", names...)
	}
	if request.Images != nil {
		add("--images", "images", request.Images.Name)
	}
	for _, value := range f.config.applied {
		if key, _, _ := strings.Cut(value.text, "="); value.flag == "set" {
			origins["--set "+key] = workflow.Origin{From: value.at.String()}
		}
	}
	return origins
}

// remembered tells of what the cluster has from earlier runs, and this run's input lacks. Values may be secret, so it
// gives only their names.
func remembered(what workflow.Remembered, cluster *clusterFlags) string {
	const most = 6
	names := slices.Concat(what.Values, what.Others)
	if len(names) == 0 {
		return ""
	} else if more := len(names) - most; more > 1 {
		names = append(names[:most], fmt.Sprintf("%d more", more))
	}
	text := fmt.Sprintf("kept from earlier runs: %s. `%s` shows what the cluster remembers",
		strings.Join(names, ", "), cluster.commandLine("get config"))
	if len(what.Values) > 0 {
		text += ", and --unset " + what.Values[0] + " forgets that value"
	}
	return text
}
