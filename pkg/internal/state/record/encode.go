package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// encoded is a state in one document, for a snapshot. Each part has the form that it has in the cluster.
type encoded struct {
	Record      Record                  `json:"record"`
	Credentials credentials.Credentials `json:"credentials"`
	Overrides   plan.Overrides          `json:"overrides"`
	// Contents are in the order of the record's packages.
	Contents []load.Content `json:"contents"`
}

// Encode writes the state as JSON.
func (s *State) Encode(out io.Writer) error {
	whole := encoded{Record: s.Record, Credentials: s.Credentials, Overrides: s.Stored}
	for _, src := range s.Sources {
		whole.Contents = append(whole.Contents, src.Content)
	}
	return json.NewEncoder(out).Encode(whole)
}

// Decode reads what Encode wrote.
func Decode(text []byte) (*State, error) {
	var header struct{ Record struct{ Format int } }
	if _ = json.Unmarshal(text, &header); header.Record.Format > Format {
		return nil, fmt.Errorf("its record has format %d, and this idpbuilder reads up to format %d: use a newer one",
			header.Record.Format, Format)
	}
	var whole encoded
	if err := kjson.Unmarshal(text, &whole); err != nil || len(whole.Contents) != len(whole.Record.Packages) {
		return nil, errors.New("its record is damaged")
	}
	state := &State{Record: whole.Record, Credentials: whole.Credentials, Stored: whole.Overrides}
	for i, pkg := range state.Packages {
		state.Sources = append(state.Sources, &load.Source{Identity: pkg.Identity, Content: whole.Contents[i]})
	}
	return state, nil
}
