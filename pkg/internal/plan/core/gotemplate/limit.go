package gotemplate

import (
	"bytes"
	"fmt"
	"text/template"
	"text/template/parse"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxSteps is far more than a manifest needs.
const maxSteps = 1_000_000

// limitedBuffer stops a template that prints or runs without end. Failing a write is the only way to stop one.
type limitedBuffer struct {
	buffer bytes.Buffer
	steps  int
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.steps++; b.steps > maxSteps {
		return 0, fmt.Errorf("it is not done after %d steps, which is the limit", maxSteps)
	}
	if err := checkSize(b.buffer.Len() + len(p)); err != nil {
		return 0, err
	}
	return b.buffer.Write(p)
}

func checkSize(size int) error {
	if size > yamldoc.MaxFileSize {
		return fmt.Errorf("the result is larger than %d MiB, which is the limit", yamldoc.MaxFileSize>>20)
	}
	return nil
}

// countSteps starts every block with an empty text, so that even a loop that prints nothing writes to the buffer.
func countSteps(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		countSteps(branch.List)
		countSteps(branch.ElseList)
	}
	block.Nodes = append([]parse.Node{&parse.TextNode{NodeType: parse.NodeText}}, block.Nodes...)
}

// limitedFunctions replaces those that make text, with which a short loop could double a variable at each turn.
func limitedFunctions() template.FuncMap {
	limit := func(text string) (string, error) { return text, checkSize(len(text)) }
	functions := template.FuncMap{
		"printf":         func(format string, args ...any) (string, error) { return limit(fmt.Sprintf(format, args...)) },
		"indentNewLines": indentNewLines,
	}
	for name, function := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		functions[name] = func(args ...any) (string, error) { return limit(function(args...)) }
	}
	return functions
}
