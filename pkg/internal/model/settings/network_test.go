package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadProxy(t *testing.T) {
	type env = map[string]string
	old := &Proxy{HTTP: "http://old:1", HTTPS: "http://old:2", Direct: []string{"a"}}
	for _, test := range []struct {
		old, want *Proxy
		env       env
		warning   string
	}{
		{nil, nil, env{"NO_PROXY": "a", "HTTPS_PROXY": ""}, ""},
		{old, old, nil, ""},
		{old, &Proxy{HTTP: "http://old:1", Direct: []string{"a"}}, env{"https_proxy": ""}, ""},
		{
			nil, &Proxy{HTTPS: "http://u:s3cret%24%27@p:3128", Direct: []string{".a", "10.0.0.0/8"}},
			env{"https_proxy": "u:s3cret$'@p:3128/", "no_proxy": ".a, <local> 10.0.0.0/8,$(x)"}, "",
		},
		{nil, &Proxy{}, env{"HTTPS_PROXY": "http://u:s3cret@127.0.0.1:3128"}, "loopback"},
		{nil, &Proxy{}, env{"HTTP_PROXY": "http://u:s3cret/@p"}, "not a proxy's URL"},
		{nil, &Proxy{}, env{"HTTP_PROXY": "http://p'q"}, "not a proxy's URL"},
	} {
		got, problems := ReadProxy(test.old, func(name string) (string, bool) {
			value, set := test.env[name]
			return value, set
		})
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%v: %s", test.env, diff)
		}
		said := fmt.Sprint(problems.Sorted())
		if (len(problems) > 0) != (test.warning != "") || !strings.Contains(said, test.warning) ||
			strings.Contains(said, "s3cret") {
			t.Errorf("%v: said %s", test.env, said)
		}
	}
}

func TestParseMirrors(t *testing.T) {
	got, err := ParseMirrors([]string{
		"", "m.test", "Quay.io=http://m.test:5000/v2/quay/", "r.test:5000=https://[fd00::1]/v2x",
	})
	want := map[string]Mirror{
		"docker.io":   {"https://m.test", ""},
		"quay.io":     {"http://m.test:5000", "/quay"},
		"r.test:5000": {"https://[fd00::1]", "/v2x"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{
		"ftp://m.test", "https://u:s3cret@m.test", "../x=m.test", "=m.test", "quay.io=", `m.test/"]`,
		"m.test/../x", "m.test?x", "http://localhost:5000", "m.test index.docker.io=n.test",
	} {
		if _, err := ParseMirrors(strings.Fields(bad)); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestMirrorHistoryOutlastsTheMirrors(t *testing.T) {
	var first, second Network
	mirrors := map[string]Mirror{"docker.io": {Server: "https://m.test"}}
	first.SetMirrors(mirrors)
	second.SetMirrors(mirrors)
	second.SetMirrors(mirrors)
	if second.SetMirrors(nil); first.MirrorHistory == "" || first.MirrorHistory != second.MirrorHistory {
		t.Errorf("got %q and %q", first.MirrorHistory, second.MirrorHistory)
	}
	second.SetMirrors(map[string]Mirror{"docker.io": {Server: "https://n.test"}})
	if first.MirrorHistory == second.MirrorHistory {
		t.Error("another mirror left the history as it was")
	}
}
