package snapshot

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Snapshot is an open file. It stays readable when another process replaces or deletes it.
type Snapshot struct {
	Manifest
	Path    string
	archive *zip.ReadCloser
}

// Open reads the manifest. Its error is a problem.List.
func Open(path string) (*Snapshot, error) {
	s := &Snapshot{Path: path}
	var err error
	if s.archive, err = zip.OpenReader(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, s.fault("%v", errors.Unwrap(err))
	} else if err != nil {
		return nil, s.fault("is not a snapshot, or has been cut short: %v", err)
	}
	s.archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	if err := s.readManifest(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) readManifest() error {
	text, err := s.ReadFile(manifestFile, maxManifest)
	// The format comes first and by itself, since a newer one may give other fields other types.
	var header struct {
		Format int
		Binary string
	}
	if err = cmp.Or(err, json.Unmarshal(text, &header)); err != nil || header.Format < 1 {
		return s.fault("is not a snapshot, or is damaged: it has no readable %s", manifestFile)
	}
	if header.Format > Format {
		return s.fault("has format %d, from idpbuilder %q, and this idpbuilder reads up to format %d: use the newer one",
			header.Format, header.Binary, Format)
	}
	if err := cmp.Or(json.Unmarshal(text, &s.Manifest), s.check()); err != nil {
		return s.damaged(manifestFile, err)
	}
	return nil
}

// Close frees the file.
func (s *Snapshot) Close() { _ = s.archive.Close() }

// Verify reads all of it, and compares each file with its checksum.
func (s *Snapshot) Verify(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		sum := sha256.New()
		err := s.Read(name, func(content io.Reader, _ int64) (err error) {
			for err == nil && ctx.Err() == nil {
				_, err = io.CopyN(sum, content, chunk)
			}
			return err
		})
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !errors.Is(err, io.EOF):
			return s.damaged(name, err)
		case hex.EncodeToString(sum.Sum(nil)) != s.Files[name]:
			return s.damaged(name, errors.New("it does not match its checksum"))
		}
	}
	return nil
}

// Read calls read with one of its files, and that file's size. Calls may overlap.
func (s *Snapshot) Read(name string, read func(content io.Reader, size int64) error) error {
	file, err := s.archive.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return read(file, info.Size())
}

// ReadFile returns one of its files, unless that is larger than a limit.
func (s *Snapshot) ReadFile(name string, limit int64) (data []byte, err error) {
	err = s.Read(name, func(content io.Reader, size int64) (err error) {
		if size > limit || size < 0 {
			return s.fault("its %s is larger than %d MiB, which is the limit", name, limit>>20)
		}
		data, err = io.ReadAll(content) // zip refuses more than the size
		return err
	})
	return data, err
}

func (s *Snapshot) fault(format string, args ...any) error {
	var problems problem.List
	problems.Errorf(problem.Place{File: s.Path}, format, args...)
	return problems
}

func (s *Snapshot) damaged(file string, err error) error {
	return s.fault("is damaged, so save it again or use another copy: %s: %v", file, err.Error())
}
