// Package junit writes the XML report that CI systems read.
package junit

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"
)

// Case is one test. It has passed unless it has a Failure or is Skipped.
type Case struct {
	// Suite groups the cases. It is also their class name, which is all that GitLab shows of a suite.
	Suite, Name string
	// File is where it is written, if that is known.
	File string
	Took time.Duration
	// Failure and Skipped say why, in one line.
	Failure, Skipped string
	// Details go with a failure, or else are the case's output.
	Details string
}

type totals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type report struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suites []*suite `xml:"testsuite"`
}

type suite struct {
	totals
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	File    string   `xml:"file,attr,omitempty"`
	Time    seconds  `xml:"time,attr"`
	Failure *verdict `xml:"failure"`
	Skipped *verdict `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type verdict struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

// MarshalText gives the three decimals that the schemas allow.
func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// Write writes a report with a name. Suites are in the order of their first cases.
// A character that XML cannot hold, such as a log's escape code, becomes U+FFFD.
func Write(out io.Writer, name string, cases []Case) error {
	all, byName := report{totals: totals{Name: name}}, map[string]*suite{}
	for _, c := range cases {
		s := byName[c.Suite]
		if s == nil {
			s = &suite{totals: totals{Name: c.Suite}}
			all.Suites, byName[c.Suite] = append(all.Suites, s), s
		}
		s.Cases = append(s.Cases, c.element())
		s.count(c)
		all.count(c)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}

func (c Case) element() testCase {
	element := testCase{Name: c.Name, Class: c.Suite, File: c.File, Time: seconds(c.Took), Output: c.Details}
	if c.Failure != "" {
		// Some readers show only the text, and others only the message.
		element.Failure, element.Output = &verdict{c.Failure, strings.TrimSpace(c.Failure + "\n" + c.Details)}, ""
	} else if c.Skipped != "" {
		element.Skipped = &verdict{Message: c.Skipped}
	}
	return element
}

func (t *totals) count(c Case) {
	t.Tests, t.Time = t.Tests+1, t.Time+seconds(c.Took)
	if c.Failure != "" {
		t.Failures++
	} else if c.Skipped != "" {
		t.Skipped++
	}
}
