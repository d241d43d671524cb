package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestIdpbuilderDoesNotHoldTheOperator(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/idpbuilder").Output()
	if err != nil || !strings.Contains(string(output), "/idpbuilder/pkg/cli") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, "/idpbuilder/operators/") {
			t.Errorf("idpbuilder imports %s", line)
		}
	}
}
