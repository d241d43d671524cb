// Package load reads packages from directories, files, Git and the binary itself. It changes nothing.
package load

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// Source is a package as its author wrote it, complete in memory.
type Source struct {
	Identity
	Content
	// Notes tell the user of files that were left out. They are not stored.
	Notes []string `json:"-"`
	// Dir is where it has been read from, and Checkout the root of a remote's files. A package that is stored or built
	// in has neither.
	Dir      string `json:"-"`
	Checkout string `json:"-"`
}

// Identity says which package this is and where it came from. Its JSON form is part of the record.
type Identity struct {
	// ID is the Package document's name, or else Location.
	ID string `json:"id"`
	// Name is the short name: the Package document's, or else the directory's.
	Name string `json:"name"`
	// Location is the canonical source, without a Git ref.
	Location string `json:"location"`
	// Origin is the package's directory as messages name it.
	Origin  string `json:"origin"`
	Builtin bool   `json:"builtin,omitempty"`
}

// Content is all that a package needs once its source is gone. Its JSON form is stored in the cluster.
type Content struct {
	// Files hold the Applications, ApplicationSets and the Package document.
	Files []File `json:"files"`
	// Directories are those that cnoe:// names, by their clean path from the package's directory.
	Directories map[string]Directory `json:"directories,omitempty"`
	// Repository is set for a source that --repo names, which has no Files.
	Repository *Repository `json:"repository,omitempty"`
	// TestFiles are those that the Package document names as tests, by their paths as written. They are not published.
	TestFiles map[string][]byte `json:"testFiles,omitempty"`
}

// File is a file at the top of a package.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// Built marks kustomize's output, whose lines are not those of any file.
	Built bool `json:"built,omitempty"`
}

// Directory is a directory to publish.
type Directory struct {
	Base  string        `json:"base"`
	Files filetree.Tree `json:"files"`
}

// Digest identifies the content.
func (c Content) Digest() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(c) // neither these types nor a hash can fail
	return hex.EncodeToString(hash.Sum(nil))
}

// Path returns how messages name a file of the package.
func (i Identity) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if i.Remote() || strings.HasPrefix(i.Origin, builtinPrefix) {
		return strings.TrimSuffix(i.Origin+"/"+name, "/.")
	}
	return filepath.Join(i.Origin, name)
}

// Remote reports whether the package came from Git.
func (i Identity) Remote() bool {
	return !filepath.IsAbs(i.Location) && !strings.HasPrefix(i.Location, builtinPrefix)
}
