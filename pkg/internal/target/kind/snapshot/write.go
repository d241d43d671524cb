package snapshot

import (
	"archive/zip"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/atomicfile"
)

const (
	unfinishedPrefix = ".unfinished-snapshot-"
	// keepFree is left on the disk, which the running cluster's etcd may share. It is looked at after each chunk.
	keepFree, chunk = 500e6, 16 << 20
)

// Writer adds files to a snapshot.
type Writer struct {
	archive *zip.Writer
	sums    map[string]string
}

// Write makes a file that only its owner can read. It appears whole or not at all, and replaces any earlier one last.
func Write(path string, fill func(*Writer) (Manifest, error)) error {
	var unfilled error
	err := atomicfile.Write(path, unfinishedPrefix, func(file *os.File) error {
		out := &sparingFile{file: file}
		w := &Writer{archive: zip.NewWriter(out), sums: map[string]string{}}
		w.archive.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor(zstd.WithEncoderLevel(zstd.SpeedFastest)))
		manifest, err := fill(w)
		if out.err != nil { // A program whose output is refused fails with words of its own, so the disk's come first.
			return out.err
		} else if unfilled = err; err != nil {
			return err
		}
		return cmp.Or(w.finish(manifest), file.Sync())
	})
	if err != nil && unfilled == nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return err
}

// Add adds what write gives it.
func (w *Writer) Add(name string, write func(io.Writer) error) error {
	entry, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zstd.ZipMethodWinZip})
	if err != nil {
		return err
	}
	sum := sha256.New()
	err = write(io.MultiWriter(entry, sum))
	w.sums[name] = hex.EncodeToString(sum.Sum(nil))
	return err
}

// finish leaves the manifest to zip's usual method, so that any unzip can show it.
func (w *Writer) finish(manifest Manifest) error {
	manifest.Format, manifest.ID, manifest.Files = Format, rand.Text(), w.sums
	entry, err := w.archive.Create(manifestFile)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(entry)
	encoder.SetIndent("", " ")
	return cmp.Or(encoder.Encode(manifest), w.archive.Close())
}

// sparingFile stops short of filling its disk, and keeps its first error.
type sparingFile struct {
	file    *os.File
	allowed int
	err     error
}

func (f *sparingFile) Write(data []byte) (written int, _ error) {
	if f.allowed -= len(data); f.allowed < 0 && f.err == nil {
		f.allowed = chunk
		// Some file systems give no size. There, only the write itself can tell.
		usage, err := disk.Usage(filepath.Dir(f.file.Name()))
		if err == nil && usage.Total > 0 && usage.Free < keepFree {
			f.err = fmt.Errorf("its disk has under %.0f MB free: make room, or name a file on another", keepFree/1e6)
		}
	}
	if f.err == nil {
		written, f.err = f.file.Write(data)
	}
	return written, f.err
}
