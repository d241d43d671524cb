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
//	worker:   reply with a Need  } for each repository, chart or file that it reads
//	Renderer: supply             }
//	worker:   reply with the Output
//
// So the network, the cache and the user's credentials stay with the Renderer, and a worker can be killed at any time.

// maxMessage bounds a message, in which a template can put any amount of text.
const maxMessage = 8000

// task is one source of an Application, an ApplicationSet, or without a Document the kustomization in Dir.
type task struct {
	Document    yamldoc.Document
	Source      int
	Dir, Root   string
	KubeVersion string
	LocalOnly   bool
}

type reply struct {
	Need *origin
	// HeldID names the tree that the worker still has, since many Applications may publish the same one.
	HeldID string

	Output Output
	Error  portableError
}

// supply is a repository, whose files are in Dir or else in Tree.
type supply struct {
	Label, Revision string
	Dir             string
	TreeID          string
	Tree            filetree.Tree
	Error           portableError
}

func supplyOf(repo *repository, err error, heldID string) supply {
	if err != nil {
		return supply{Error: portable(err)}
	}
	s := supply{Label: repo.label, Revision: repo.revision}
	switch files := repo.storage.(type) {
	case disk:
		s.Dir = string(files)
	case memory:
		// The Renderer keeps every tree, so no two have one address.
		if s.TreeID = fmt.Sprintf("%p", files.tree); s.TreeID != heldID {
			s.Tree = files.tree
		}
	}
	return s
}

// portableError keeps apart the kinds of error that this package's callers tell apart.
type portableError struct {
	Problems           problem.List
	Unsupported, Other string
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
	case p.Other != "":
		return errors.New(p.Other)
	}
	return nil
}
