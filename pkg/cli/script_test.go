package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
	"github.com/idpbuilder/idpbuilder/pkg/cli"
)

func TestMain(m *testing.M) {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "docker" {
		os.Exit(fakeDocker(os.Args[1:]))
	}
	testscript.Main(m, map[string]func(){"idpbuilder": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs testdata/script. Each script has no program on PATH but idpbuilder, a home
// directory of its own, and this repository at $REPO.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	program, err := exec.LookPath("idpbuilder")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData"} {
				env.Setenv(name, filepath.Join(env.WorkDir, "home"))
			}
			env.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+filepath.Join(env.WorkDir, "bin"))
			env.Setenv("REPO", repo)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"findings": findings,
			"listen":   listen,
			"utf16":    utf16,
			// engine puts fakeDocker on PATH.
			"engine": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(os.Mkdir(ts.MkAbs("bin"), 0o777))
				ts.Check(os.Link(program, ts.MkAbs("bin/docker"+map[string]string{"windows": ".exe"}[runtime.GOOS])))
			},
			"serve": serve(t), "commit": commit, "edit": edit,
		},
	})
}

// exits CODE ARGS... runs idpbuilder and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec("idpbuilder", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// listen NAME holds a port on loopback, and puts its number in $NAME.
func listen(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	ts.Check(err)
	ts.Defer(func() { _ = listener.Close() })
	_, port, err := net.SplitHostPort(listener.Addr().String())
	ts.Check(err)
	ts.Setenv(args[0], port)
}

// utf16 FILE... saves files again as Windows PowerShell does.
func utf16(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		text, err := encoder.String(strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n"))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

// serve DIR... serves a repository at $URL, and a private copy at $PRIVATE. Each directory is a commit
// of main, tagged with the directory's name. The first commit is $FIRST.
func serve(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		server := gitserver.New(t, gitserver.Options{})
		public, private := server.Public("org/repo"), server.Private("org/private")
		for i, dir := range args {
			files := gitserver.Files{}
			ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					files[name] = gitserver.File{Data: ts.ReadFile(filepath.Join(dir, name))}
				}
				return err
			}))
			commit := public.Commit("main", files)
			public.Tag(dir, commit)
			if private.Commit("main", files); i == 0 {
				ts.Setenv("FIRST", commit)
			}
		}
		ts.Setenv("URL", server.HTTPS+"/org/repo")
		ts.Setenv("PRIVATE", strings.TrimPrefix(server.HTTPS, "https://")+"/org/private")
		ts.Setenv("LOGIN", gitserver.User+":"+gitserver.Password)
		ts.Setenv("GIT_SSL_CAINFO", server.CAFile)
	}
}

// fakeDocker is an engine that makes nothing. It adds each call to $WORK/calls. With $DOCKER_FAULT its
// daemon fails with that text, and with $FOREIGN it has a kind cluster of that name from another tool.
func fakeDocker(args []string) int {
	call, foreign := strings.Join(args, " "), os.Getenv("FOREIGN")
	log := filepath.Join(os.Getenv("WORK"), "calls")
	if calls, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666); err == nil {
		_, _ = fmt.Fprintln(calls, call)
		_ = calls.Close()
	}
	switch {
	case call == "-v":
		fmt.Println("Docker version 28.0.0")
	case os.Getenv("DOCKER_FAULT") != "":
		fmt.Fprintln(os.Stderr, os.Getenv("DOCKER_FAULT"))
		return 1
	case args[0] == "info":
		fmt.Println("2")
	case args[0] == "ps":
		if foreign != "" && strings.Contains(call, "cluster="+foreign) {
			fmt.Println(foreign + "-control-plane")
		}
	case strings.HasPrefix(call, "container inspect"):
		fmt.Printf(`[{"Name": "/%s-control-plane", "State": {"Status": "running"}}]`, foreign)
	case args[0] != "rm":
		return 1
	}
	return 0
}
