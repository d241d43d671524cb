// Package imagecache keeps the images that clusters have pulled, as containerd exports them, for later clusters.
package imagecache

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/atomicfile"
)

const (
	// The user may choose the directory, so only files with these names are ever removed.
	suffix     = ".image.tar"
	tempPrefix = "unfinished-image-"
	// trailerSize is the length of the padded JSON that follows an archive in its file.
	// As they are one file, one rename replaces both.
	trailerSize = 2048
	keepUnused  = 30 * 24 * time.Hour
)

var errDamaged = errors.New("its archive is damaged or unusable")

// Cache is a directory with one archive for each image. Processes may share it.
type Cache struct {
	Dir string
	// Origin, unless it is empty, stands for settings by which something else may have answered for a registry.
	// What is saved under an origin serves only that origin. What is saved under none serves all.
	Origin string
}

// Image is one version of an image.
type Image struct {
	// Name is what pods ask for, in full.
	Name string `json:"name"`
	// Pinned is REPOSITORY@DIGEST.
	Pinned string `json:"pinned"`
}

func (i Image) digest() string {
	_, digest, _ := strings.Cut(i.Pinned, "@")
	return digest
}

type trailer struct {
	Image
	Size  int64  `json:"size"`
	CRC32 uint32 `json:"crc32"`
}

func (c Cache) path(name string) string {
	digest := sha256.Sum256([]byte(strings.TrimSpace(name + " " + c.Origin)))
	return filepath.Join(c.Dir, fmt.Sprintf("%.16x%s", digest, suffix))
}

// find returns the path to read an image from.
func (c Cache) find(name string) string {
	if _, err := os.Stat(c.path(name)); err != nil {
		c.Origin = ""
	}
	return c.path(name)
}

// replace writes a file of the cache all at once.
func (c Cache) replace(path string, write func(*os.File) error) error {
	// Private images are kept here too.
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, tempPrefix, write)
}

// put keeps what export writes, in place of any other version of the image.
func (c Cache) put(image Image, export func(io.Writer) error) error {
	c.expire()
	return c.replace(c.path(image.Name), func(file *os.File) error {
		sum := crc32.NewIEEE()
		if err := export(io.MultiWriter(file, sum)); err != nil {
			return err
		}
		size, err := file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		text, err := json.Marshal(trailer{image, size, sum.Sum32()})
		if err == nil {
			_, err = fmt.Fprintf(file, "%-*s", trailerSize, text)
		}
		return err
	})
}

// expire removes what has long been unused. What it cannot remove is tried again next time.
func (c Cache) expire() {
	files, _ := os.ReadDir(c.Dir)
	for _, file := range files {
		info, err := file.Info()
		if err == nil && strings.HasSuffix(file.Name(), suffix) && time.Since(info.ModTime()) > keepUnused {
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
}

// archive is an open file of the cache. It stays readable when another process replaces it.
type archive struct {
	trailer
	file *os.File
}

func openArchive(path string) (*archive, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a, text := &archive{file: file}, make([]byte, trailerSize)
	size, err := file.Seek(-trailerSize, io.SeekEnd)
	if err == nil {
		_, err = io.ReadFull(file, text)
	}
	if err != nil || json.Unmarshal(bytes.TrimSpace(text), &a.trailer) != nil || a.Size != size {
		a.close()
		return nil, errDamaged
	}
	return a, nil
}

func (a *archive) close()             { _ = a.file.Close() }
func (a *archive) content() io.Reader { return io.NewSectionReader(a.file, 0, a.Size) }

func (c Cache) has(image Image) bool {
	a, err := openArchive(c.find(image.Name))
	if err != nil {
		return false
	}
	defer a.close()
	return a.Image == image
}

// use calls read with the archive of the named image, once its checksum is verified: containerd would import
// an image with a damaged layer, and no container of it could then start. An archive is removed
// when it is damaged, or when read says so.
func (c Cache) use(name string, read func(*archive) error) (err error) {
	path := c.find(name)
	defer func() {
		if errors.Is(err, errDamaged) {
			_ = os.Remove(path) // or else the next put replaces it
		}
	}()
	a, err := openArchive(path)
	if err != nil {
		return err
	}
	defer a.close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, a.content()); err != nil || sum.Sum32() != a.CRC32 || a.Name != name {
		return errDamaged
	}
	_ = os.Chtimes(path, time.Now(), time.Now()) // At worst it expires early.
	return read(a)
}

// Entry is a file of the cache.
type Entry struct {
	// Image is empty in a file that is damaged or unfinished.
	Image
	Path string
	Size int64
	Used time.Time
}

// List returns the archives, in no order.
func (c Cache) List() ([]Entry, error) {
	files, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []Entry
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !strings.HasSuffix(file.Name(), suffix) && !strings.HasPrefix(file.Name(), tempPrefix) {
			continue
		}
		entry := Entry{Path: filepath.Join(c.Dir, file.Name()), Size: info.Size(), Used: info.ModTime()}
		if a, err := openArchive(entry.Path); err == nil {
			entry.Image = a.Image
			a.close()
		}
		entries = append(entries, entry)
	}
	return entries, err
}
