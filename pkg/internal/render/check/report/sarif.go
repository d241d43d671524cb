package report

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
)

type fields = map[string]any

// SARIF writes version 2.1.0 of the format that code scanning reads. What was not checked is among its notifications.
func SARIF(out io.Writer, verdict check.Verdict, version string) error {
	rules, results, notifications := []fields{}, []fields{}, []fields{}
	for _, rule := range check.Rules() {
		rules = append(rules, fields{"id": rule.Name, "shortDescription": fields{"text": rule.Summary}})
	}
	files := newLocator(verdict)
	for _, p := range verdict.Problems {
		at, said := files.locate(p)
		// GitHub wants a file and a line in every result.
		uri := (&url.URL{Path: cmp.Or(at.File, ".")}).String()
		location := fields{
			"artifactLocation": fields{"uri": uri, "uriBaseId": "%SRCROOT%"},
			"region":           fields{"startLine": max(at.Line, 1)},
		}
		results = append(results, fields{
			"ruleId": p.Rule, "level": p.Severity, "message": fields{"text": said},
			"locations": []fields{{"physicalLocation": location}},
		})
	}
	for _, omission := range verdict.NotChecked {
		text := "Not checked: " + omission.What + ": " + omission.Reason
		notifications = append(notifications, fields{"level": "note", "message": fields{"text": text}})
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(fields{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []fields{{
			"tool":        fields{"driver": fields{"name": "idpbuilder", "version": version, "rules": rules}},
			"invocations": []fields{{"executionSuccessful": true, "toolExecutionNotifications": notifications}},
			"results":     results,
		}},
	})
}
