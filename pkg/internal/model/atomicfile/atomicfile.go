// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// keepAbandoned is how long the unfinished file of a killed run stays after its last write.
const keepAbandoned = time.Hour

// Write makes a file that only its owner can read, and replaces any earlier one last. Until then the file has another
// name, which starts with prefix. Those that killed runs have left in the directory are removed.
func Write(path, prefix string, fill func(*os.File) error) error {
	removeAbandoned(filepath.Dir(path), prefix)
	file, err := os.CreateTemp(filepath.Dir(path), prefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := cmp.Or(fill(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// removeAbandoned leaves what it cannot remove for the next time.
func removeAbandoned(dir, prefix string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keepAbandoned {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
