// Package fetch reads what -p takes, and fetches the Git repositories that it names.
package fetch

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Ref says where a package is. Exactly one field is set.
type Ref struct {
	// Builtin is the name of a package inside the binary.
	Builtin string
	// Path is a local directory or file: clean, and relative if it was given so.
	Path string
	// Git is a place in a repository.
	Git *Git
}

// Parse reads builtin:NAME, a Git URL as kustomize writes them, or a local path.
// It does not look at the disk. Its errors are problem lists, and hold no credentials.
func Parse(text string) (Ref, error) {
	if strings.TrimSpace(text) == "" {
		return Ref{}, problem.New("a package source is empty: give a directory, a file, a Git URL or builtin:NAME")
	}
	if name, ok := strings.CutPrefix(text, "builtin:"); ok {
		if !regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`).MatchString(name) {
			return Ref{}, problem.New("%q: builtin: must be followed by a package's name", text)
		}
		return Ref{Builtin: name}, nil
	}
	if isGitURL(text) {
		git, err := parseGit(text)
		return Ref{Git: git}, err
	}
	if text == "~" || len(text) > 1 && text[0] == '~' && os.IsPathSeparator(text[1]) {
		home, err := os.UserHomeDir()
		if err != nil {
			return Ref{}, problem.New("%s: cannot expand ~: %v", text, err)
		}
		text = home + text[1:]
	}
	return Ref{Path: filepath.Clean(text)}, nil
}

// isGitURL wants two letters of a scheme, since one is a Windows drive.
func isGitURL(text string) bool {
	const start = `(?i)^(git::|[a-z][a-z0-9+.-]+://|github\.com[/:]|git@[^/\\]+/|[\w.-]+@[^/\\]+:)`
	return regexp.MustCompile(start).MatchString(text)
}
