package watch

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// searchLimit is how much of a file is searched for the signature. A larger one cannot be in a package.
const searchLimit = 64 << 20

// noise recognises the files that change without anyone saving them: logs, and editors' own.
type noise struct {
	// signature is a line that this program has printed. It gives away a log of any name, even one written by tee.
	signature string
	logs      map[string]bool
}

func (n noise) is(name string) bool {
	base := filepath.Base(name)
	switch {
	case slices.Contains([]string{".log", ".swp", ".swx"}, filepath.Ext(base)), base == "nohup.out",
		strings.HasSuffix(base, "~"), strings.HasPrefix(base, ".#"):
		return true
	case !n.logs[name] && !yamldoc.IsYAML(name) && holds(name, n.signature):
		n.logs[name] = true
	}
	return n.logs[name]
}

func holds(name, text string) bool {
	// Opening a pipe would wait for its writer.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || text == "" {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, searchLimit)) // what cannot be read counts as a change
	// Windows PowerShell redirects to UTF-16.
	return bytes.Contains(yamldoc.Text(data), []byte(text))
}
