package report_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/report"
)

// awkward has a finding in a file with an odd name, and one in a chart that is not in the checkout.
func awkward(t *testing.T) check.Verdict {
	t.Chdir(t.TempDir())
	const name = "a,b 100%#.yaml"
	for _, file := range []string{name, ".git"} {
		if err := os.WriteFile(file, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return check.Verdict{
		Results: []check.Result{{Place: problem.Place{File: name, Line: 3}, Name: "web"}},
		Problems: problem.List{
			{Place: problem.Place{File: name, Line: 7}, Severity: problem.Error, Rule: "render", Message: "5%\r\n::stop::"},
			{
				Place: problem.Place{File: "https://example.test/web/a.yaml", Line: 9}, Severity: problem.Warning,
				Rule: "unknown-field", Message: "odd", Application: "web",
			},
		},
	}
}

func TestGitHub(t *testing.T) {
	var out strings.Builder
	if err := report.GitHub(&out, awkward(t)); err != nil {
		t.Fatal(err)
	}
	const want = `::error file=a%2Cb 100%25#.yaml,line=7,title=render::5%25%0D%0A::stop::
::warning file=a%2Cb 100%25#.yaml,line=3,title=unknown-field::https://example.test/web/a.yaml:9: odd
::notice title=idpbuilder validate::Checked 0 objects in 0 Applications.
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestSARIF(t *testing.T) {
	var out strings.Builder
	if err := report.SARIF(&out, awkward(t), "v1"); err != nil || !json.Valid([]byte(out.String())) {
		t.Fatal(err, &out)
	}
	for text, count := range map[string]int{`"uri": "a,b%20100%25%23.yaml"`: 2, `"startLine": 7`: 1, `"startLine": 3`: 1} {
		if strings.Count(out.String(), text) != count {
			t.Errorf("want %d of %s in\n%s", count, text, &out)
		}
	}
}
