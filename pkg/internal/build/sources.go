package build

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// maxFiles bounds the files that one image is made from.
const maxFiles = 200_000

// Sources are the files that an image is made from.
type Sources struct {
	Image plan.Image
	// Context and Dockerfile are absolute. An image with a command has no Dockerfile.
	Context, Dockerfile string
	// Paths are the files and directories that count.
	Paths []string
}

// Locate finds the sources of an image that has a Dir.
func Locate(image plan.Image) (s Sources, problems problem.List) {
	find := func(what, from, name string, wantDir bool) string {
		found, err := filepath.EvalSymlinks(filepath.Join(from, filepath.FromSlash(name)))
		info, _ := os.Stat(found)
		switch {
		case err != nil || info == nil:
			problems.Errorf(image.At, "the image %s has no %s %s", image.Name, what, filepath.Join(shown(from), name))
		case image.Package != nil && image.Package.Checkout != "" && !isWithin(image.Package.Checkout, found):
			problems.Errorf(image.At, "%s leads out of its repository, which a remote package may not do", name)
		case what != "source" && info.IsDir() != wantDir:
			problems.Errorf(image.At, "%s cannot be the %s of the image %s: a context is a directory, "+
				"and a Dockerfile is a file", name, what, image.Name)
		}
		return found
	}
	s = Sources{Image: image, Context: find("context", image.Dir, image.Context, true)}
	if len(problems) > 0 {
		return s, problems
	}
	for _, name := range image.Sources {
		s.Paths = append(s.Paths, find("source", s.Context, name, false))
	}
	if len(s.Paths) == 0 {
		s.Paths = []string{s.Context}
	}
	if len(image.Command) == 0 {
		s.Dockerfile = find("Dockerfile", s.Context, cmp.Or(image.Dockerfile, "Dockerfile"), false)
		s.Paths = append(s.Paths, s.Dockerfile, s.ignoreFile())
		if _, err := s.dockerIgnore(); err != nil {
			problems.Errorf(problem.Place{File: shown(s.ignoreFile())}, "%v", err)
		}
	}
	return s, problems
}

func isWithin(root, name string) bool {
	relative, err := filepath.Rel(root, name)
	return err == nil && filepath.IsLocal(relative)
}

// shown returns a path from the current directory, if it is below that.
func shown(name string) string {
	if here, err := os.Getwd(); err == nil && isWithin(here, name) {
		name, _ = filepath.Rel(here, name)
	}
	return name
}

// ignoreFile returns the file of rules that the engine heeds. It need not exist.
func (s Sources) ignoreFile() string {
	if _, err := os.Stat(s.Dockerfile + ".dockerignore"); err == nil {
		return s.Dockerfile + ".dockerignore"
	}
	return filepath.Join(s.Context, ".dockerignore")
}

func (s Sources) dockerIgnore() (*patternmatcher.PatternMatcher, error) {
	text, err := os.ReadFile(s.ignoreFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return patternmatcher.New(patterns)
}

// Ignored returns the test of whether a path below one of the Paths is no source. A Dockerfile gets all that
// .dockerignore lets through. A command is taken to read what Git does not ignore, since it leaves its output there.
func (s Sources) Ignored(root string) func(name string, isDir bool) bool {
	rules, err := s.dockerIgnore()
	if s.Dockerfile == "" || err != nil { // Locate reports the error.
		return load.Ignored(root)
	}
	return func(name string, isDir bool) bool {
		relative, _ := filepath.Rel(root, name) // It is below.
		ignored, _ := rules.MatchesOrParentMatches(relative)
		// A later rule may take back a part of a directory.
		takenBack := isDir && slices.ContainsFunc(rules.Patterns(), func(rule *patternmatcher.Pattern) bool {
			return rule.Exclusion() && (strings.HasPrefix(rule.String(), relative) || strings.Contains(rule.String(), "*"))
		})
		return filepath.Base(name) == ".git" || name != root && ignored && !takenBack
	}
}

// Digest stands for the names, modes and contents of all the sources.
func (s Sources) Digest(ctx context.Context) (string, error) {
	hash, count := sha256.New(), 0
	for _, root := range s.Paths {
		ignored := s.Ignored(root)
		err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			switch count++; {
			case errors.Is(err, fs.ErrNotExist): // An editor's file has gone meanwhile.
				return nil
			case err != nil || ctx.Err() != nil:
				return cmp.Or(err, context.Cause(ctx))
			case count > maxFiles:
				return fmt.Errorf("there are more than %d, which is the limit: leave some out with .dockerignore", maxFiles)
			case !ignored(name, entry.IsDir()):
				relative, _ := filepath.Rel(s.Context, name) // Both are absolute.
				return addFile(hash, filepath.ToSlash(relative), name, entry)
			case entry.IsDir():
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return "", fmt.Errorf("reading the sources of the image %s: %w", s.Image.Name, err)
		}
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil)), nil
}

func addFile(digest io.Writer, relative, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	content := sha256.New()
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		var file *os.File
		if file, err = os.Open(name); err == nil {
			_, err = io.Copy(content, file)
			err = cmp.Or(err, file.Close())
		}
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		target, err = os.Readlink(name)
		content.Write([]byte(target))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		_, err = fmt.Fprintf(digest, "%q %o %x\n", relative, info.Mode(), content.Sum(nil))
	}
	return err
}
