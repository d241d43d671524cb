package workflow

import (
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

func TestExposure(t *testing.T) {
	const url = "https://idp.example.com"
	for name, test := range map[string]struct {
		recorded, reachable, wasExposed, upgrade bool
		urlBefore, urlAfter                      string
		want, warns                              bool
	}{
		"new, on loopback":           {},
		"new, beyond loopback":       {reachable: true, want: true},
		"new, behind a proxy":        {urlAfter: url, want: true},
		"put behind a proxy":         {recorded: true, urlAfter: url, want: true},
		"taken from behind a proxy":  {recorded: true, wasExposed: true, urlBefore: url},
		"closed already":             {recorded: true, reachable: true, wasExposed: true, want: true},
		"made open, beyond loopback": {recorded: true, reachable: true, warns: true},
		"made open, behind a proxy":  {recorded: true, urlBefore: url, urlAfter: url, warns: true},
		"made open, and upgraded":    {recorded: true, reachable: true, upgrade: true, want: true},
	} {
		intent := target.Intent{Upgrade: test.upgrade}
		if test.recorded {
			intent.Recorded.Format = 1
		}
		intent.Before.Platform.Exposed = test.wasExposed
		intent.Before.Platform.ExternalURL, intent.After.Platform.ExternalURL = test.urlBefore, test.urlAfter
		if got, warnings := exposure(intent, test.reachable); got != test.want || (len(warnings) > 0) != test.warns {
			t.Errorf("%s: got %v, with the warnings %v", name, got, warnings)
		}
	}
}
