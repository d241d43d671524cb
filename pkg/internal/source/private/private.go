// Package private reads the values that users supply for Secrets, from variables and files.
package private

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxSize is all that a Secret can hold.
const maxSize = 1 << 20

// Path returns the file that a package in a directory means.
func Path(dir, name string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		dir, _ = os.UserHomeDir() // With none, the file is not found.
		name = rest
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Read returns a key's value, and whether the user has supplied one. An empty one counts as none: that is what a CI
// system gives for a secret that it lacks. No error holds any part of a value.
func Read(dir string, key spec.Key) (value string, found bool, _ error) {
	if key.Variable != "" {
		value = os.Getenv(key.Variable)
		return value, value != "", nil
	}
	name := Path(dir, key.File)
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, nil
	case err != nil:
		return "", false, err
	case !info.Mode().IsRegular():
		return "", false, fmt.Errorf("%s is not a file", name)
	case info.Size() > maxSize:
		return "", false, fmt.Errorf("%s is larger than 1 MiB, which is the limit of a Secret", name)
	}
	data, err := os.ReadFile(name)
	// An editor adds to one line of text what is no part of a password. Any other file stays as it is.
	line := bytes.TrimRight(yamldoc.Text(data), "\r\n")
	if utf8.Valid(line) && !bytes.ContainsFunc(line, func(r rune) bool { return r < ' ' || r == utf8.RuneError }) {
		data = line
	}
	return string(data), len(data) > 0, err
}
