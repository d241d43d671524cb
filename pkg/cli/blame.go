package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// blame moves the problems in an error from the flags to the lines of the file that gave those flags.
// The stages behind the command line know only flags. It edits the error's list, and returns the error.
func (c *config) blame(err error) error {
	problems, _ := errors.AsType[problem.List](err)
	c.relocate(problems)
	return err
}

func (c *config) relocate(problems problem.List) {
	for i, p := range problems {
		candidates := slices.DeleteFunc(slices.Clone(c.applied), func(value configValue) bool { return !value.causes(p) })
		if len(candidates) == 0 {
			continue
		}
		// Of a list's items, it is the one that the message quotes, or else the first.
		value := candidates[max(0, slices.IndexFunc(candidates, func(value configValue) bool {
			return strings.Contains(p.Message, `"`+value.text+`"`) || strings.HasPrefix(p.Message, value.text+":")
		}))]
		if p.File != "--"+value.flag {
			p.Rule = "" // It stays in its own field.
			p.Message = strings.TrimPrefix(p.String(), "--"+value.flag+" ")
		}
		problems[i].Place, problems[i].Message = value.at, value.flag+": "+p.Message
	}
}

// acquitSets leaves the blame with the command line for each key that a typed --set gives again.
func (c *config) acquitSets(typed []string) {
	c.applied = slices.DeleteFunc(c.applied, func(value configValue) bool {
		key, _, _ := strings.Cut(value.text, "=")
		return value.flag == "set" && slices.ContainsFunc(typed, func(set string) bool {
			return strings.HasPrefix(set, key+"=")
		})
	})
}

// causes reports whether a problem that has no line of its own is about this value.
func (v configValue) causes(p problem.Problem) bool {
	if p.Line != 0 {
		return false
	}
	switch v.flag {
	case "set":
		key, _, _ := strings.Cut(v.text, "=")
		return p.File == "--set "+key
	case "values", "patch":
		return p.File != "" && p.File == v.text
	case "package-custom-file":
		_, file, _ := strings.Cut(v.text, ":")
		return p.File == "-c "+v.text || p.File != "" && p.File == file
	case "package", "package-dir":
		return p.File == v.text && p.Severity == problem.Error || p.File == "" && namesSource(p.Message, v.text)
	}
	// A problem with no place may still say which flag to change.
	advises := regexp.MustCompile(`--` + v.flag + `($|[^a-z-])`).MatchString(p.Message)
	return p.File == "--"+v.flag || p.File == "" && advises
}

// namesSource reports whether a message is about reading a package from a source, as -p takes it.
func namesSource(message, source string) bool {
	ref, err := fetch.Parse(source)
	switch {
	case err != nil:
		return message == err.Error()
	case ref.Git != nil:
		return strings.Contains(message, ref.Git.String())
	case ref.Path != "":
		source = ref.Path
	}
	return strings.HasPrefix(message, source+": ")
}
