package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// A Renderer and its worker take turns to speak, in gob:
//
//	Renderer: task
//	worker:   reply with a Need  } for each repository, chart or file that it opens
//	Renderer: supply             }
//	worker:   reply with a Want  } for the names in a tree that it does not have yet,
//	Renderer: filetree.Tree      } and for each file of it that it reads
//	worker:   reply with the Output
//
// So the network, the cache and the user's credentials stay with the Renderer, and a worker can be killed at any time.

// maxMessage bounds a message, in which a template can put any amount of text.
const maxMessage = 8000

// task is one source of an Application, an ApplicationSet, or without a Document the kustomization in Dir.
type task struct {
	Document  yamldoc.Document
	Source    int
	Dir, Root string

	// These are the Renderer's.
	KubeVersion, BuildOptions string
	LocalOnly, Repeatable     bool
	Clusters                  []Cluster
}

type reply struct {
	Need *origin
	Want *want

	Output Output
	Trace  trace
	Error  portableError
}

// want asks for one file of a tree or, without a Name, for all of them without their content.
type want struct{ TreeID, Name string }

func (w want) from(files *memory) filetree.Tree {
	if w.Name != "" {
		return filetree.Tree{w.Name: files.tree[w.Name]}
	}
	names := make(filetree.Tree, len(files.tree))
	for name, file := range files.tree {
		names[name] = filetree.File{Link: file.Link}
	}
	return names
}

// supply is a repository, whose files are in Dir or else in a tree.
type supply struct {
	Label, Revision string
	Dir, TreeID     string
	Error           portableError
}

// supplyOf describes a repository, and adds its tree to those that the worker may ask for.
func supplyOf(repo *repository, err error, trees map[string]*memory) supply {
	if err != nil {
		return supply{Error: portable(err)}
	}
	s := supply{Label: repo.label, Revision: repo.revision}
	switch files := repo.storage.(type) {
	case disk:
		s.Dir = string(files)
	case *memory:
		s.TreeID, trees[files.id] = files.id, files
	}
	return s
}

// portableError keeps apart the kinds of error that this package's callers tell apart.
type portableError struct {
	Problems                        problem.List
	Unsupported, Unreachable, Other string
}

func portable(err error) (p portableError) {
	shortened := func(message string) string { return fmt.Sprintf("%.*s", maxMessage, message) }
	if problems, ok := errors.AsType[problem.List](err); ok {
		for _, one := range problems {
			one.Message = shortened(one.Message)
			p.Problems = append(p.Problems, one)
		}
	} else if errors.Is(err, ErrUnsupported) {
		p.Unsupported = strings.TrimPrefix(shortened(err.Error()), ErrUnsupported.Error()+": ")
	} else if errors.Is(err, ErrUnreachable) {
		p.Unreachable = shortened(err.Error())
	} else if err != nil {
		p.Other = shortened(err.Error())
	}
	return p
}

func (p portableError) unpack() error {
	switch {
	case p.Problems != nil:
		return p.Problems
	case p.Unsupported != "":
		return unsupported("%s", p.Unsupported)
	case p.Unreachable != "":
		return unreachable{errors.New(p.Unreachable)}
	case p.Other != "":
		return errors.New(p.Other)
	}
	return nil
}
