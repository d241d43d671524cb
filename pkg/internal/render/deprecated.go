package render

import (
	"context"
	"io"
	"os"
)

// IsHelmCall is IsSubprocess.
func IsHelmCall(args []string) bool { return IsSubprocess(args) }

// Helm is RunSubprocess, and ends the process.
func Helm(_ context.Context, args []string, _, _ io.Writer) error {
	os.Exit(RunSubprocess(args))
	return nil
}
