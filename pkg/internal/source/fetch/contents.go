package fetch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// DownloadsDir is the cache's directory for charts and single files.
	DownloadsDir = "downloads"
	// LabelSuffix ends the name of a file that says what its neighbour in the cache is.
	LabelSuffix = ".label"
	gitDir      = "git"
	lockFile    = "lock"
)

// Kept is a repository or a download in the cache.
type Kept struct {
	// Kind is git or download.
	Kind       string
	Name, Path string
	Size       int64
	Used       time.Time
}

// List returns what the cache holds.
func (f Fetcher) List() ([]Kept, error) {
	var all []Kept
	for kind, dir := range map[string]string{"git": gitDir, "download": DownloadsDir} {
		files, err := os.ReadDir(filepath.Join(f.CacheDir, dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, file := range files {
			if strings.HasSuffix(file.Name(), LabelSuffix) {
				continue
			}
			kept := Kept{Kind: kind, Path: filepath.Join(f.CacheDir, dir, file.Name())}
			label, _ := os.ReadFile(kept.Path + LabelSuffix)
			kept.Name = cmp.Or(string(label), file.Name())
			if kept.measure(); kept.Size > 0 {
				all = append(all, kept)
			}
		}
	}
	return all, nil
}

// measure passes over what another process removes meanwhile.
func (k *Kept) measure() {
	_ = filepath.WalkDir(k.Path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			if k.Size += info.Size(); info.ModTime().After(k.Used) {
				k.Used = info.ModTime()
			}
		}
		return nil
	})
}

// Remove takes it out of the cache, once no process is fetching it.
func (k Kept) Remove(ctx context.Context) error {
	if k.Kind != "git" {
		return cmp.Or(os.RemoveAll(k.Path), os.RemoveAll(k.Path+LabelSuffix))
	}
	e := entryAt(k.Path)
	if _, err := e.lock.TryLockContext(ctx, lockInterval); err != nil {
		return err
	}
	defer e.close()
	files, err := os.ReadDir(k.Path)
	for _, file := range files {
		// The lock stays for those who wait for it.
		// A checkout loses its name first, so that half of one is never used.
		name, trash := filepath.Join(k.Path, file.Name()), filepath.Join(k.Path, "tmp-pruned")
		if file.Name() != lockFile && err == nil {
			if err = os.Rename(name, trash); err == nil {
				err = os.RemoveAll(trash)
			}
		}
	}
	return cmp.Or(err, os.RemoveAll(k.Path+LabelSuffix))
}
