package platform

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a directory for the cache: %w", err)
	}
	return filepath.Join(dir, "idpbuilder"), nil
}

// lock keeps this user's other runs away from a cluster. Without it, a second run would take a cluster
// that is still being made for a half-built one. The system drops the lock of a process that is killed.
func lock(ctx context.Context, name string, say func(string)) (unlock func(), err error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "locks", name)
	file := flock.New(path + ".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("locking the cluster %s: %w", name, err)
	}
	locked, err := file.TryLock()
	if err == nil && !locked {
		holder, _ := os.ReadFile(path + ".pid") // only for the message
		waiting := fmt.Sprintf("waiting for another idpbuilder (process %s) to finish with the cluster %s", strings.TrimSpace(string(holder)), name)
		say(waiting)
		if _, err = file.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return nil, fmt.Errorf("%s: %w", waiting, err)
		}
	} else if err != nil {
		return nil, fmt.Errorf("locking the cluster %s: %w", name, err)
	}
	_ = os.WriteFile(path+".pid", fmt.Appendln(nil, os.Getpid()), 0o600)
	return func() { _ = file.Close() }, nil
}
