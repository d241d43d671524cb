package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
)

// source loads a module for one system after another, and parses each file only once.
type source struct {
	dir    string
	files  *token.FileSet
	parsed sync.Map // of *ast.File, by name
}

func newSource(dir string) (*source, error) {
	dir, err := filepath.Abs(dir)
	return &source{dir: dir, files: token.NewFileSet()}, err
}

func (s *source) load(system string) ([]*packages.Package, error) {
	goos, goarch, _ := strings.Cut(system, "/")
	return packages.Load(&packages.Config{
		Mode:       packages.LoadAllSyntax | packages.NeedModule,
		Dir:        s.dir,
		Env:        append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
		BuildFlags: []string{"-tags=e2e"},
		Tests:      true,
		Fset:       s.files,
		ParseFile:  s.parse,
	}, "./...")
}

func (s *source) parse(files *token.FileSet, name string, text []byte) (*ast.File, error) {
	if file, ok := s.parsed.Load(name); ok {
		return file.(*ast.File), nil
	}
	// The go command writes each test's main function to a file in its cache, whose name has no ending.
	ours := strings.HasPrefix(name, s.dir+string(filepath.Separator)) || filepath.Ext(name) != ".go"
	mode := parser.SkipObjectResolution
	if ours {
		mode = parser.ParseComments
	}
	file, err := parser.ParseFile(files, name, text, mode)
	if err != nil {
		return file, err
	}
	if !ours && !slices.ContainsFunc(file.Imports, isSystemCalls) {
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
				// An endless loop is a valid body for any signature.
				function.Body.List = []ast.Stmt{&ast.ForStmt{For: function.Body.Lbrace, Body: &ast.BlockStmt{}}}
			}
		}
	}
	s.parsed.Store(name, file)
	return file, nil
}

func isSystemCalls(spec *ast.ImportSpec) bool {
	return spec.Path.Value == `"syscall"` || strings.HasPrefix(spec.Path.Value, `"golang.org/x/sys/`)
}
