package junit

import (
	"strings"
	"testing"
	"time"
)

func TestWrite(t *testing.T) {
	var out strings.Builder
	err := Write(&out, "all", []Case{
		{Suite: "a", Name: "passes", File: "a.yaml", Took: 1500 * time.Millisecond, Details: "fine"},
		{Suite: "b", Name: "waits", Skipped: "not now"},
		{Suite: "a", Name: `"fails"`, Took: time.Microsecond, Failure: "1 < 2", Details: "\x1b[0m]]>\xff"},
	})
	want := `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="all" tests="3" failures="1" errors="0" skipped="1" time="1.500">
  <testsuite name="a" tests="2" failures="1" errors="0" skipped="0" time="1.500">
    <testcase name="passes" classname="a" file="a.yaml" time="1.500">
      <system-out>fine</system-out>
    </testcase>
    <testcase name="&#34;fails&#34;" classname="a" time="0.000">
      <failure message="1 &lt; 2">1 &lt; 2&#xA;` + "\uFFFD[0m]]&gt;\uFFFD" + `</failure>
    </testcase>
  </testsuite>
  <testsuite name="b" tests="1" failures="0" errors="0" skipped="1" time="0.000">
    <testcase name="waits" classname="b" time="0.000">
      <skipped message="not now"></skipped>
    </testcase>
  </testsuite>
</testsuites>
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}
