// Package gotemplate renders the Go templates that --package-custom-file and --kind-config take.
package gotemplate

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const maxIndent = 1000

// Values holds the fields that every template has. Their names and types are those of CNOE's builder.
type Values struct {
	Protocol, Host, IngressHost, Port, SelfSignedCert string
	UsePathRouting, StaticPassword                    bool
}

// ValuesOf returns a platform's values, without its certificate.
func ValuesOf(p settings.Platform) Values {
	return Values{
		Protocol: p.Protocol, Host: p.Host, IngressHost: p.IngressName(), Port: strconv.Itoa(p.Port),
		UsePathRouting: p.PathRouting, StaticPassword: p.DevPassword,
	}
}

// Render executes a template on a struct of values, and reads the result as YAML.
func Render(file string, text []byte, values any) ([]yamldoc.Document, problem.List) {
	if len(text) > yamldoc.MaxFileSize {
		return yamldoc.Decode(file, text) // which refuses it
	}
	var out limitedBuffer
	parsed, err := template.New("t").Funcs(limitedFunctions()).Parse(string(yamldoc.Text(text)))
	if err == nil {
		for _, defined := range parsed.Templates() {
			countSteps(defined.Root)
		}
		err = parsed.Execute(&out, values)
	}
	if err != nil {
		return nil, explain(file, err, values)
	}
	return yamldoc.Decode(file, out.buffer.Bytes())
}

func indentNewLines(width int, text string) (string, error) {
	if width < 0 || width > maxIndent {
		return "", fmt.Errorf("the width must be from 0 to %d", maxIndent)
	}
	if err := checkSize(len(text) + width*strings.Count(text, "\n")); err != nil {
		return "", err
	}
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", width)), nil
}

// explain turns the template library's error into a problem with a line.
func explain(file string, err error, values any) problem.List {
	at, message := problem.Place{File: file}, err.Error()
	located := regexp.MustCompile(`(?s)^template: t:(\d+)(?::\d+)?: (?:executing "t" )?(.*)`)
	if match := located.FindStringSubmatch(message); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	if match := regexp.MustCompile(`can't evaluate field (\w+)`).FindStringSubmatch(message); match != nil {
		var known []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(values)) {
			known = append(known, field.Name)
		}
		message = "there is no field ." + match[1] + problem.Suggest(match[1], known)
	}
	var problems problem.List
	problems.Errorf(at, "in this Go template: %s", message)
	return problems
}
