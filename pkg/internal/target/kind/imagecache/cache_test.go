package imagecache

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	web    = "ghcr.io/acme/web:1.0"
	db     = "docker.io/library/db:2"
	digest = "@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
)

// node stands in for containerd. An image's archive is its pinned name.
type node struct {
	has    []string
	broken bool
	mutex  sync.Mutex
	calls  []string
}

func (n *node) note(call string) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.calls = append(n.calls, call); n.broken {
		return errors.New("no space left")
	}
	return nil
}

func (n *node) Images(context.Context) ([]string, error)  { return n.has, nil }
func (n *node) Pull(_ context.Context, name string) error { return n.note("pull " + name) }
func (*node) UnpackOwn(context.Context) error             { return nil }

func (n *node) Unpack(context.Context, string) error { return n.note("unpack") }

func (n *node) Export(_ context.Context, pinned string, archive io.Writer) error {
	_, err := io.WriteString(archive, pinned)
	return errors.Join(err, n.note("export"))
}

func (n *node) Import(_ context.Context, pinned, name string, archive io.Reader) error {
	if content, _ := io.ReadAll(archive); string(content) != pinned {
		return n.note("import of something else")
	}
	return n.note("import " + name)
}

func (n *node) want(t *testing.T, calls ...string) {
	t.Helper()
	if slices.Sort(n.calls); !slices.Equal(n.calls, calls) {
		t.Errorf("the node was asked for %q, want %q", n.calls, calls)
	}
}

func pod(image, id string, policy corev1.PullPolicy) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: image, ImagePullPolicy: policy}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "c", ImageID: id}}}}
}

func save(t *testing.T, c Cache, from *node, sum string, images ...string) error {
	s := &Saver{
		Cache:  c,
		Node:   func(string) Node { return from },
		Owners: func(namespace string) []string { return []string{namespace} },
	}
	for _, image := range images {
		s.Add(t.Context(), pod(image, repository(image)+sum, ""))
	}
	return s.Finish(t.Context())
}

func filled(t *testing.T, images ...string) Cache {
	t.Helper()
	c := Cache{Dir: t.TempDir()}
	if err := save(t, c, &node{}, digest, images...); err != nil {
		t.Fatal(err)
	}
	return c
}

func restore(t *testing.T, c Cache, certain, likely []string, nodes ...Node) {
	r := c.Restore(t.Context(), nodes, certain, likely, func(string) {})
	r.Wait()
	r.Stop()
}

func TestRestore(t *testing.T) {
	c, only := filled(t, web, db), &node{}
	restore(t, c, []string{web, "quay.io/new:1"}, append(c.UsedBy([]string{"ns"}), "quay.io/gone:1"), only)
	only.want(t, "import "+db, "import "+web, "pull quay.io/new:1", "unpack")

	first, second := &node{}, &node{has: []string{db}}
	restore(t, c, []string{web}, []string{db}, first, second)
	first.want(t, "import "+db, "import "+web)
	second.want(t, "import "+web)
}

func TestDamagedArchiveIsDroppedAndPulled(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":     func([]byte) []byte { return nil },
		"truncated": func(data []byte) []byte { return data[:len(data)-9] },
		"flipped":   func(data []byte) []byte { data[3] ^= 1; return data },
	} {
		t.Run(name, func(t *testing.T) {
			c, n := filled(t, web), &node{}
			data, err := os.ReadFile(c.path(web))
			if err := errors.Join(err, os.WriteFile(c.path(web), damage(data), 0o600)); err != nil {
				t.Fatal(err)
			}
			restore(t, c, []string{web}, nil, n)
			n.want(t, "pull "+web)
			if left, _ := c.List(); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestSaveExportsOnlyWhatIsNew(t *testing.T) {
	c, same, moved := filled(t, web), &node{}, &node{}
	newer := strings.ReplaceAll(digest, "aa", "bb")
	if err := errors.Join(save(t, c, same, digest, web), save(t, c, moved, newer, web, web)); err != nil {
		t.Fatal(err)
	}
	same.want(t)
	moved.want(t, "export")

	err := save(t, c, &node{broken: true}, digest, web)
	if err == nil || !strings.Contains(err.Error(), web+": no space left") {
		t.Errorf("got %v", err)
	}
	if left, _ := c.List(); len(left) != 1 || !strings.HasSuffix(left[0].Pinned, "bb") {
		t.Errorf("a failed export left %v", left)
	}
}

func TestRunsShareTheCache(t *testing.T) {
	c := Cache{Dir: t.TempDir()}
	var runs sync.WaitGroup
	want := []string{web}
	for _, name := range strings.Fields("s t u v w x y z") {
		own := "quay.io/" + name + ":1"
		want = append(want, own)
		runs.Go(func() {
			if err := save(t, c, &node{}, digest, own); err != nil {
				t.Error(err)
			}
			_ = save(t, c, &node{}, digest, web) // Windows does not replace a file that is open.
		})
	}
	runs.Wait()
	n := &node{}
	restore(t, c, nil, c.UsedBy([]string{"ns"}), n)
	for i := range want {
		want[i] = "import " + want[i]
	}
	n.want(t, want...)
}

func TestOldVersionsAreForgotten(t *testing.T) {
	c, old := filled(t, web, db), time.Now().Add(-keepUnused-time.Hour)
	err := errors.Join(os.Chtimes(c.path(web), old, old), save(t, c, &node{}, digest, "ghcr.io/acme/web:1.1"))
	if err != nil {
		t.Fatal(err)
	}
	if got := c.UsedBy([]string{"ns", "other"}); !slices.Equal(got, []string{db, "ghcr.io/acme/web:1.1"}) {
		t.Errorf("got %v", got)
	}
	if left, _ := c.List(); len(left) != 2 {
		t.Errorf("left %v", left)
	}
}

func TestWorthKeeping(t *testing.T) {
	for _, test := range []struct {
		image, id string
		policy    corev1.PullPolicy
		want      string
	}{
		{"db:2", "docker.io/library/db" + digest, corev1.PullIfNotPresent, db},
		{"db:main" + digest, "docker.io/library/db" + digest, corev1.PullIfNotPresent, "docker.io/library/db" + digest},
		{"db", "docker.io/library/db" + digest, corev1.PullAlways, "docker.io/library/db:latest"},
		{"db:stable", "docker.io/library/db" + digest, corev1.PullIfNotPresent, ""},
		{"db:2", "", corev1.PullIfNotPresent, ""},
		{"db:2", digest[1:], corev1.PullIfNotPresent, ""},
		{"db:2", "docker.io/library/import-2026-01-01" + digest, corev1.PullIfNotPresent, ""},
		{"gitea.idp.test:8443/a/b:1", "gitea.idp.test:8443/a/b" + digest, corev1.PullAlways, ""},
		{"localhost:5001/b:1", "localhost:5001/b" + digest, corev1.PullAlways, ""},
		{"Not An Image", "", "", ""},
	} {
		got := ""
		for _, image := range worthKeeping(pod(test.image, test.id, test.policy), []string{"idp.test"}) {
			got += image.Name
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestArchiveThatFailsToImportIsDropped(t *testing.T) {
	c := filled(t, web)
	restore(t, c, nil, []string{web}, &node{broken: true})
	if left, _ := c.List(); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestMirroredImagesServeOnlyTheirOrigin(t *testing.T) {
	plain := filled(t, db)
	mirrored, source := Cache{plain.Dir, "mirror"}, &node{}
	if err := save(t, mirrored, source, digest, web, db); err != nil {
		t.Fatal(err)
	}
	source.want(t, "export")
	for c, want := range map[Cache][]string{
		mirrored: {"import " + db, "import " + web}, plain: {"import " + db}, {plain.Dir, "other"}: {"import " + db},
	} {
		n := &node{}
		restore(t, c, nil, []string{web, db}, n)
		n.want(t, want...)
	}
}
