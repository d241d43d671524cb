package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// buildAt returns the request that the same command line would have made at the base, where the file of flags
// may have named other packages and values. It follows build, and args are the command line.
func (f *requestFlags) buildAt(ctx context.Context, args []string, base *workflow.Base) (workflow.Request, error) {
	request, err := f.buildFrom(ctx, args, base, f.config.path)
	if err != nil || f.config.path != "" || f.flags.Changed("config") {
		return request, err
	}
	// The change may have deleted the file. It is looked for only where the history is needed anyway.
	if here, _ := filepath.Abs(configName); base.IsAboutOnly(here) {
		return f.buildFrom(ctx, args, base, configName)
	}
	return request, nil
}

// buildFrom is buildAt for a file of flags, or for none.
func (f *requestFlags) buildFrom(
	ctx context.Context, args []string, base *workflow.Base, path string,
) (workflow.Request, error) {
	// The file's values have been mixed into the flags, so what was typed is parsed again.
	command := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	then := addRequestFlags(command)
	if f.flags.Lookup("workers") != nil {
		then.addNodeFlags()
	}
	if err := command.ParseFlags(args); err != nil {
		return workflow.Request{}, err
	}
	if path != "" {
		now, err := filepath.Abs(path)
		if err == nil {
			then.configCopy, err = base.File(ctx, now)
		}
		if err != nil {
			return workflow.Request{}, err
		}
		if then.configCopy == "" || then.configCopy == now && f.config.path == "" {
			path = ""
		}
	}
	_ = then.flags.Set("config", path) // any text is a valid value
	return then.build(ctx).At(ctx, base)
}
