package snapshot

import (
	"archive/zip"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"github.com/klauspost/compress/zstd"
	"github.com/shirou/gopsutil/v4/disk"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	unfinishedPrefix = ".unfinished-snapshot-"
	// keepAbandoned is how long the unfinished file of a killed run stays after its last write.
	keepAbandoned = time.Hour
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
	removeAbandoned(filepath.Dir(path))
	file, err := os.CreateTemp(filepath.Dir(path), unfinishedPrefix)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	out := &sparingFile{file: file}
	w := &Writer{archive: zip.NewWriter(out), sums: map[string]string{}}
	w.archive.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor(zstd.WithEncoderLevel(zstd.SpeedFastest)))
	manifest, err := fill(w)
	if err != nil && out.err == nil {
		return err
	}
	// A program whose output is refused fails with words of its own, so the disk's come first.
	if err = out.err; err == nil {
		err = w.finish(manifest)
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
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

// removeAbandoned removes what killed runs have left. What it cannot remove is tried again next time.
func removeAbandoned(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), unfinishedPrefix) {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keepAbandoned {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
