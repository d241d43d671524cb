package action

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestInstall(t *testing.T) {
	server := newForge(t)
	for name, test := range map[string]struct{ version, sum, system, architecture, fault string }{
		"Latest":         {"latest", "", "Linux", "X64", ""},
		"TagWithoutItsV": {"1.2.3", "", "macOS", "ARM64", ""},
		"PinnedSum":      {"v1.2.3", strings.ToUpper(server.sum) + "\n", "Linux", "ARM64", ""},
		"OtherPinnedSum": {"v1.2.3", strings.Repeat("1", 64), "Linux", "X64", "nothing was installed"},
		"OtherListedSum": {"v1.2.3", "", "macOS", "X64", "nothing was installed"},
		"NoListedSum":    {"v1.2.3", "", "Linux", "ARM64", "has no sum for idpbuilder-linux-arm64.tar.gz"},
		"NoSuchRelease":  {"v9.9.9", "", "Linux", "X64", "cannot download"},
		"NotAVersion":    {"../v1.2.3", "", "Linux", "X64", "must be a tag"},
		"NoSuchMachine":  {"v1.2.3", "", "Linux", "X86", "no release for X86"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunner(t, server)
			r.context["inputs.version"], r.context["inputs.sha256"] = test.version, test.sum
			r.env["RUNNER_OS"], r.env["RUNNER_ARCH"] = test.system, test.architecture
			if test.fault == "" {
				r.run(t, "Install", 0)
				contains(t, r.shell(t, ".", "command -v idpbuilder", 0), r.temp)
				return
			}
			contains(t, r.run(t, "Install", 1), test.fault)
			if programs, _ := filepath.Glob(filepath.Join(r.temp, "*", "bin", "*")); len(programs) > 0 {
				t.Errorf("it has unpacked %s", programs)
			}
		})
	}
}

// checkOut commits examples/rehearsal in a directory as origin/main, and then makes its README's change.
func (r *runner) checkOut(t *testing.T, dir string) {
	t.Helper()
	must(t, os.CopyFS(filepath.Join(r.workspace, dir), os.DirFS("../examples/rehearsal")))
	r.shell(t, ".", `git init -q && git add . && git -c user.name=test -c user.email=test@example.test commit -qm Start
git update-ref refs/remotes/origin/main HEAD`, 0)
	r.shell(t, dir, `printf 'component: storefront\ngreeting: The shop is open\n' >chart/values.yaml`, 0)
	r.context["inputs.args"] = "--core-only\n-p '" + dir + "'\n"
}

func TestPullRequest(t *testing.T) {
	server := newForge(t)
	r := newRunner(t, server)
	r.checkOut(t, "the shop")
	r.run(t, "Install", 0)
	server.add("<!-- idpbuilder: idpbuilder -->\nA copy of the marker")
	for range 130 {
		server.add("A remark")
	}

	r.context["inputs.commands"] = "validate, diff"
	r.run(t, "Check", 0)
	contains(t, read(t, r.env["GITHUB_STEP_SUMMARY"]), "spec.selector")
	contains(t, r.context["steps.check.outputs.changed"]+" "+r.context["steps.check.outputs.dangers"], "true 1")
	contains(t, read(t, filepath.Join(r.context["steps.check.outputs.reports"], "diff.html")), "storefront")
	r.run(t, "Comment", 0)
	contains(t, server.only(t), "At c0ffee: `validate` passed, `diff` passed.", "Valid: 1 package", "spec.selector")

	// With no container engine, test gets as far as asking for one.
	r.context["inputs.commands"], r.context["inputs.diff-args"] = "validate diff test", "--fail-on-danger"
	r.run(t, "Check", 1)
	r.run(t, "Comment", 0)
	contains(t, server.only(t), "`diff` **failed**, `test` **failed**.", "### Tests\n\n    error: ", "spec.selector")
	contains(t, read(t, filepath.Join(r.context["steps.check.outputs.reports"], "junit.xml")), `failures="1"`)

	// Many faults, in files with names that would be markup and commands.
	for i := range 400 {
		name := filepath.Join(r.workspace, "the shop", fmt.Sprintf("```\n::error::<img src=%d>.yaml", i))
		must(t, os.WriteFile(name, []byte("kind: Application\n"), 0o666))
	}
	log := r.run(t, "Check", 1)
	r.run(t, "Comment", 0)
	contains(t, server.only(t), "`validate` **failed**", "`test` was skipped", "more lines are in the log", "<img")
	if line := regexp.MustCompile("(?m)^ {0,3}[^ \n].*<img.*").FindString(server.only(t)); line != "" {
		t.Errorf("this line is not in a block of code: %s", line)
	}
	heeded := regexp.MustCompile(`(?s)::stop-commands::.*?\n::[0-9a-f]{32}::\n`).ReplaceAllString(log, "")
	if strings.Contains(heeded, "<img") {
		t.Errorf("the runner would obey a file's name in:\n%.1000s", heeded)
	}
}

func TestInputs(t *testing.T) {
	r := newRunner(t, newForge(t))
	r.checkOut(t, "the shop")
	r.run(t, "Install", 0)

	r.context["inputs.commands"], r.env["GITHUB_BASE_REF"] = "diff", ""
	r.run(t, "Check", 0)
	contains(t, read(t, r.env["GITHUB_STEP_SUMMARY"]), "`diff` was skipped, with no base")

	r.context["inputs.base"] = "origin/gone"
	r.run(t, "Check", 1)
	contains(t, read(t, r.env["GITHUB_STEP_SUMMARY"]), "    error: ", "origin/gone")

	r.context["inputs.commands"], r.context["inputs.validate-args"] = "validate", `-p "$(echo expanded) *"`
	contains(t, r.run(t, "Check", 1), "$(echo expanded) *: no such file")

	r.context["inputs.validate-args"] = `-p "open`
	contains(t, r.run(t, "Check", 1), "is not closed")

	r.context["inputs.commands"] = "delete"
	contains(t, r.run(t, "Check", 1), "may name only validate, diff and test")
}

func TestComment(t *testing.T) {
	server := newForge(t)
	r := newRunner(t, server)
	r.context["steps.check.outputs.reports"] = r.temp
	post := func(token, name, text string, code int) string {
		r.context["inputs.token"], r.context["inputs.comment"] = token, name
		must(t, os.WriteFile(filepath.Join(r.temp, "comment.md"), []byte(text), 0o666))
		log := r.run(t, "Comment", code)
		if strings.Contains(log, token) {
			t.Errorf("the log has the token:\n%s", log)
		}
		return log
	}
	contains(t, post(forkToken, "a", "from a fork", 0), "::warning::The token may not comment")
	contains(t, post("expired-token", "a", "too late", 1), "::error::GitHub answered 401")
	for _, round := range []string{"first", `"second" \n é`} {
		post(workflowToken, "a", round+" a", 0)
		post(workflowToken, "a --> b", round+" b", 0)
		post(personalToken, "a", round+" c", 0)
	}
	var bodies []string
	for _, posted := range server.posted() {
		_, body, _ := strings.Cut(posted.Body, "-->\n")
		bodies = append(bodies, body)
	}
	if got, want := strings.Join(bodies, "|"), `"second" \n é a|"second" \n é b|"second" \n é c`; got != want {
		t.Errorf("the comments are %s, want %s", got, want)
	}
}

// TestGitLabJob runs the job that the manual gives, but for the lines that install and start Docker.
func TestGitLabJob(t *testing.T) {
	server := newForge(t)
	r := newRunner(t, server)
	r.checkOut(t, "shop")
	_, text, _ := strings.Cut(read(t, "../docs/ci.md"), "```yaml\n# .gitlab-ci.yml\n")
	text, _, _ = strings.Cut(text, "\n```")
	var file struct {
		Job struct {
			Script      []string
			AfterScript []string `yaml:"after_script"`
		} `yaml:"idpbuilder"`
	}
	must(t, yaml.Unmarshal([]byte(text), &file))
	r.env["PATH"] = r.temp + ":" + r.env["PATH"]

	env := []string{
		"RELEASE=" + server.URL + "/releases/download/v1.2.3", "FLAGS=--core-only -p shop", "BIN=" + r.temp,
		"CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD", "CI_API_V4_URL=" + server.URL, "CI_PROJECT_ID=1",
		"CI_MERGE_REQUEST_IID=7", "CI_JOB_URL=" + server.URL, "NOTE_TOKEN=" + personalToken,
	}
	r.shell(t, ".", strings.Join(file.Job.Script, "\n"), 1, env...) // test finds no engine
	contains(t, read(t, filepath.Join(r.workspace, "reports", "junit.xml")), `failures="1"`)
	for _, status := range []string{"failed", "success"} {
		r.shell(t, ".", strings.Join(file.Job.AfterScript, "\n"), 0, append(env, "CI_JOB_STATUS="+status)...)
		contains(t, server.only(t), status, "spec.selector")
	}
}
