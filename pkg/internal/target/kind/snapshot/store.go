package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Suffix ends the name of each file in a store.
const Suffix = ".snapshot"

// Store is the directory of the snapshots that have names.
type Store struct{ Dir string }

// IsFile reports whether the user means a file of their own, and not a name in the store.
func IsFile(nameOrFile string) bool { return strings.ContainsAny(nameOrFile, `./\`) }

// Path returns the file that a name stands for, whether or not it exists.
func (s Store) Path(nameOrFile string) (string, error) {
	switch {
	case IsFile(nameOrFile):
		return nameOrFile, nil
	// Some file systems ignore case.
	case !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,99}$`).MatchString(nameOrFile):
		return "", problem.New("%q is no name for a snapshot: use up to 100 lower-case letters, digits, - and _, "+
			"or give a file, with a / or a . in it", nameOrFile)
	}
	return filepath.Join(s.Dir, nameOrFile+Suffix), nil
}

// Find is Path for a snapshot that must exist.
func (s Store) Find(nameOrFile string) (string, error) {
	if IsFile(nameOrFile) {
		return nameOrFile, nil
	}
	names, err := s.Names()
	if err == nil && !slices.Contains(names, nameOrFile) {
		err = problem.New("there is no snapshot %q%s: `idpbuilder snapshot list` shows them, and a file is written "+
			"with a / or a . in it", nameOrFile, problem.Suggest(nameOrFile, names))
	}
	if err != nil {
		return "", err
	}
	return s.Path(nameOrFile)
}

// Names returns those in the store, sorted.
func (s Store) Names() (names []string, _ error) {
	files, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing the snapshots: %w", err)
	}
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), Suffix); ok && !file.IsDir() && !IsFile(name) {
			if _, err := s.Path(name); err == nil {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
