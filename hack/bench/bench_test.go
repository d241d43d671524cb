//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	made := func(seconds, pulled float64) creation {
		return creation{Steps: []step{{"cluster", 1, seconds / 4}}, seconds: seconds, pulled: pulled}
	}
	r := results{
		first:     made(70, 2e6),
		creates:   []creation{made(50, 0), made(30, 7), made(40, 0)},
		baselines: []creation{made(40, 0), made(60, 0)},
		saved:     []float64{0.6},
		pushed:    []float64{1},
		peakBytes: 90e6,
		nodeMiB:   []float64{2300, 2100, 2150},
	}
	got := r.markdown(options{rows: strings.Split(allRows, ","), registryLog: "log"})
	for _, want := range []string{
		"| 40.0 s (30.0 to 50.0): 0.80 times | kind and kubectl, 50.0 s (40.0 to 60.0) | at most 0.65 times | no |",
		"| at most 0.7 times | yes |", "| 2150 MiB (2100 to 2300) |  | at most 2200 MiB | yes |",
		"| 7 | the first, 2 MB | 0 | no |", "| 90 MB |", "| cluster | 1.00 s | 10.00 s | 25% |",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if got := r.markdown(options{rows: []string{"registry"}}); !strings.Contains(got, "not measured") {
		t.Errorf("with no log, the bytes are given as known:\n%s", got)
	}
}

func TestOnlyNewDownloadsCount(t *testing.T) {
	const get = `192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] "GET /v2/a/blobs/sha256:00 HTTP/2.0" 200 1500` +
		` "" "containerd/1.7"` + "\n"
	name := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(name, []byte(get), 0o600); err != nil {
		t.Fatal(err)
	}
	served, err := markLog(name)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(get+get+strings.Replace(get, "GET", "HEAD", 1)+get), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := served(); got != 3000 || err != nil {
		t.Errorf("got %v bytes and %v, want 3000", got, err)
	}
}

func TestEachApplicationCountsOnce(t *testing.T) {
	const table = "a-1\na-1 Synced Healthy\na-1 Synced Healthy\na-2 OutOfSync Healthy\nb-1 Synced Healthy\n"
	if err := readUntilHealthy(strings.NewReader(table), "a-", 2); err == nil {
		t.Error("one healthy Application passes for two")
	}
	if err := readUntilHealthy(strings.NewReader(table+"a-2 Synced Healthy\n"), "a-", 2); err != nil {
		t.Error(err)
	}
}

func TestBaselineHasThePlatformsComponents(t *testing.T) {
	b := &bench{dir: t.TempDir()}
	b.argoCD = b.dir
	t.Chdir("../..")
	const install = "metadata:\n  name: argocd-dex-server\n---\nmetadata:\n  name: argocd-server\n"
	if err := b.write(map[string]string{"manifests/install.yaml": install}); err != nil {
		t.Fatal(err)
	}
	if err := b.writeBaseline(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"argocd.yaml": "argocd-server",
		"others.yaml": "image: docker.gitea.com/gitea:",
		"kind.yaml":   "image: kindest/node:v1.",
	} {
		text, _ := os.ReadFile(filepath.Join(b.dir, name)) // a missing file lacks what is wanted
		if !strings.Contains(string(text), want) || strings.Contains(string(text), "dex") {
			t.Errorf("%s should have %q, and no Dex:\n%s", name, want, text)
		}
	}
}
