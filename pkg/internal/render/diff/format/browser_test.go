//go:build browser && unix

package format

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// browser is a tab of Chromium, which it speaks to by the DevTools protocol over two pipes.
type browser struct {
	*testing.T
	to      io.Writer
	from    *bufio.Reader
	session string
	calls   int
}

func openPage(t *testing.T, page string) *browser {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "page.html"), []byte(page), 0o600))
	requests, to, err := os.Pipe()
	must(err)
	from, answers, err := os.Pipe()
	must(err)
	must(from.SetReadDeadline(time.Now().Add(3 * time.Minute)))
	command := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "--headless", "--remote-debugging-pipe",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--window-size=1400,900", "--user-data-dir="+filepath.Join(dir, "profile"))
	if command.ExtraFiles = []*os.File{requests, answers}; os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // It refuses to start as root otherwise.
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
	b := &browser{T: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", map[string]any{"url": "about:blank"})["targetId"]
	b.session, _ = b.call("Target.attachToTarget",
		map[string]any{"targetId": target, "flatten": true})["sessionId"].(string)
	b.call("Page.navigate", map[string]any{"url": "file://" + filepath.Join(dir, "page.html")})
	b.expect(`new Promise(done => document.readyState == "complete" ? done() : onload = () => done())`, nil)
	return b
}

func (b *browser) call(method string, params map[string]any) map[string]any {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, _ := json.Marshal(request)
	for _, err := b.to.Write(append(text, 0)); ; {
		var answer struct {
			ID            int
			Result, Error map[string]any
		}
		if err == nil {
			text, err = b.from.ReadBytes(0)
		}
		if err != nil || json.Unmarshal(text[:len(text)-1], &answer) != nil || answer.Error != nil {
			b.Fatalf("%s: %v: %s", method, err, text)
		} else if answer.ID == b.calls {
			return answer.Result
		}
	}
}

func (b *browser) expect(expression string, want any) {
	b.Helper()
	answer := b.call("Runtime.evaluate",
		map[string]any{"expression": expression, "awaitPromise": true, "returnByValue": true})
	if result, _ := answer["result"].(map[string]any); fmt.Sprint(result["value"]) != fmt.Sprint(want) {
		b.Errorf("%s gives %v, want %v", expression, result, want)
	}
}

func TestPageInABrowser(t *testing.T) {
	b := openPage(t, written(t, func(out io.Writer) error { return HTML(out, sample(t, 3, 2)) }))
	const visible = `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length`
	b.expect(`window.ran`, nil)
	b.expect(fmt.Sprintf(visible, "nav li li a"), 3)

	const column = `document.querySelector(".changed .edit .%s").getBoundingClientRect().`
	beside := fmt.Sprintf(column+"right <= "+column+"left", "old", "new")
	b.expect(beside, true)
	b.expect(`document.getElementById("split").click()`, nil)
	b.expect(beside, false)

	b.call("Input.dispatchKeyEvent", map[string]any{"type": "keyDown", "key": "/", "text": "/"})
	b.call("Input.insertText", map[string]any{"text": "OF app-001 is énew"})
	b.expect(`document.getElementById("found").value`, "1 of 4 objects")
	b.expect(fmt.Sprintf(visible, ".object"), 1)
	b.expect(fmt.Sprintf(visible, "nav li li a"), 1)
	b.expect(`[...CSS.highlights.get("found")].join()`, "of app-001 is énew,of app-001 is énew")

	b.expect(`document.querySelector("nav a").click()`, nil)
	b.expect(fmt.Sprintf(visible, ".object, #summary"), 5)
}
