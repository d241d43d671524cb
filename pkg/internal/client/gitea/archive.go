package gitea

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
)

const repositoryConfig = `[core]
	repositoryformatversion = 0
	filemode = true
	bare = true
	hooksPath = idpbuilder-hooks
`

// quickPush is the option by which the administrator's push says that no rule protects its branch, and that it need not
// wait for Gitea to take note of it.
const quickPush = "idpbuilder"

// quickHooks stand before Gitea's own, each of which starts its program anew and is a good part of a save under dev.
//
// pre-receive checks the pusher's rights and the branch's protection. Only the administrator, who has every right and
// may lift any protection, is spared it, and only over HTTP: a deploy key pushes over SSH under the owner's name.
// update guards only the refs of pull requests. post-receive brings Gitea's database up to date, which Argo CD does not
// read, so it waits until Argo CD is likely to be done with the processor.
func quickHooks(administrator string) map[string]string {
	unlessQuick := `[ "$GIT_PUSH_OPTION_0 $GITEA_PUSHER_NAME $SSH_ORIGINAL_COMMAND" = ` +
		`'` + quickPush + `=1 ` + administrator + ` receive-pack' ] ||`
	return map[string]string{
		"pre-receive":  unlessQuick + ` exec hooks/pre-receive`,
		"proc-receive": `exec hooks/proc-receive`,
		"update":       `case $1 in refs/heads/*) ;; *) exec hooks/update "$@" ;; esac`,
		"post-receive": unlessQuick + ` exec hooks/post-receive
refs=$(cat)
exec >/dev/null 2>&1
{ sleep 1; echo "$refs" | hooks/post-receive; } &`,
	}
}

// repositoryArchive is a tar of bare repositories, in memory.
type repositoryArchive struct {
	hooks   map[string]string
	content bytes.Buffer
	writer  *tar.Writer
	count   int
}

// add adds a clone's objects and its branch.
func (a *repositoryArchive) add(dir string, local *clone) error {
	a.count++
	a.write(dir+"/copied-by-idpbuilder", nil)
	a.write(dir+"/HEAD", fmt.Appendf(nil, "ref: %s\n", local.branch))
	a.write(dir+"/config", []byte(repositoryConfig))
	for name, script := range a.hooks {
		a.writeAs(dir+"/idpbuilder-hooks/"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o755)
	}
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

func (a *repositoryArchive) write(name string, data []byte) { a.writeAs(name, data, 0o644) }

// writeAs cannot fail: the header is right for the data, and both go to memory.
func (a *repositoryArchive) writeAs(name string, data []byte, mode int64) {
	if a.writer == nil {
		a.writer = tar.NewWriter(&a.content)
	}
	_ = a.writer.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(data)), ModTime: time.Now()})
	_, _ = a.writer.Write(data)
}

// finish adds the file by which storage.sh knows that all has arrived.
func (a *repositoryArchive) finish() io.Reader {
	a.write("end", nil)
	_ = a.writer.Close()
	return &a.content
}
