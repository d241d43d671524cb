package workflow

import (
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// memory has what is parsed from the binary itself, which dev keeps so that no save waits for it.
// A nil memory keeps nothing.
type memory struct {
	builtin     *load.Catalog
	bare        *schema.Checker
	kubeVersion string
}

func (m *memory) catalog() (_ *load.Catalog, err error) {
	if m == nil {
		return Catalog()
	}
	if m.builtin == nil {
		m.builtin, err = Catalog()
	}
	return m.builtin, err
}

// checker returns the Checker for check.Options.
func (m *memory) checker(kubeVersion string) *schema.Checker {
	if m == nil {
		return nil
	}
	if m.bare == nil || m.kubeVersion != kubeVersion {
		m.bare, m.kubeVersion = schema.New(kubeVersion), kubeVersion
	}
	return m.bare
}
