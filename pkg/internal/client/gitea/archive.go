package gitea

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"io"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// repositoryArchive is a tar of bare repositories, in memory.
type repositoryArchive struct {
	content bytes.Buffer
	writer  *tar.Writer
	count   int
}

// add adds a clone's objects and its branch.
func (a *repositoryArchive) add(dir string, local *clone) error {
	a.count++
	a.write(dir+"/copied-by-idpbuilder", nil)
	a.write(dir+"/HEAD", fmt.Appendf(nil, "ref: %s\n", local.branch))
	a.write(dir+"/config", []byte("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = true\n"))
	a.write(dir+"/"+local.branch.String(), fmt.Appendln(nil, local.head.Hash))
	var packed bytes.Buffer
	for hash, object := range local.store.Objects {
		packed.Reset()
		if err := writeLoose(&packed, object); err != nil {
			return err
		}
		name := hash.String()
		a.write(dir+"/objects/"+name[:2]+"/"+name[2:], packed.Bytes())
	}
	return nil
}

func writeLoose(out io.Writer, object plumbing.EncodedObject) error {
	content, err := object.Reader()
	if err != nil {
		return err
	}
	loose := objfile.NewWriter(out)
	if err := loose.WriteHeader(object.Type(), object.Size()); err != nil {
		return err
	}
	_, err = io.Copy(loose, content)
	return cmp.Or(err, loose.Close(), content.Close())
}

// write cannot fail: the header is right for the data, and both go to memory.
func (a *repositoryArchive) write(name string, data []byte) {
	if a.writer == nil {
		a.writer = tar.NewWriter(&a.content)
	}
	_ = a.writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data)), ModTime: time.Now()})
	_, _ = a.writer.Write(data)
}

// finish adds the file by which storage.sh knows that all has arrived.
func (a *repositoryArchive) finish() io.Reader {
	a.write("end", nil)
	_ = a.writer.Close()
	return &a.content
}
