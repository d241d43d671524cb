package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// version has the fields that CNOE's scripts read, and the components.
type version struct {
	IdpbuilderVersion string            `json:"idpbuilderVersion"`
	GoVersion         string            `json:"goVersion"`
	GoOs              string            `json:"goOs"`
	GoArch            string            `json:"goArch"`
	GitCommit         string            `json:"gitCommit"`
	BuildDate         string            `json:"buildDate"`
	Components        map[string]string `json:"components"`
}

// currentVersion reads what the go command stamps from the repository's tag and commit.
func currentVersion() version {
	v := version{GoVersion: runtime.Version(), GoOs: runtime.GOOS, GoArch: runtime.GOARCH, Components: core.Versions()}
	if info, ok := debug.ReadBuildInfo(); ok {
		v.IdpbuilderVersion = info.Main.Version
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				v.GitCommit = setting.Value
			case "vcs.time":
				v.BuildDate = setting.Value
			}
		}
	}
	v.IdpbuilderVersion = cmp.Or(v.IdpbuilderVersion, "(devel)")
	return v
}

func newVersion(console *console) *cobra.Command {
	command := &cobra.Command{
		Use: "version", Short: "Print the version", Example: examples("idpbuilder version -o wide"), Args: cobra.NoArgs,
	}
	output := addOutput(command, "short", "wide", "json", "yaml")
	command.RunE = func(*cobra.Command, []string) error {
		v := currentVersion()
		lines := [][]string{{fmt.Sprintf("idpbuilder %s %s %s/%s", v.IdpbuilderVersion, v.GoVersion, v.GoOs, v.GoArch)}}
		switch output.value {
		case "json", "yaml":
			return printData(console.Out, output.value, v)
		case "wide":
			lines = append(lines, []string{"commit", v.GitCommit}, []string{"date", v.BuildDate})
			for _, component := range core.Components() {
				if number := v.Components[component]; number != "" {
					lines = append(lines, []string{component, number})
				}
			}
		}
		return printColumns(console.Out, lines)
	}
	return command
}
