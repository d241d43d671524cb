package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for want, edit := range map[string]func(*Platform){
		"https://web.cnoe.localtest.me:8443 web.cnoe.localtest.me /": func(*Platform) {},
		"https://web.cnoe.localtest.me web.cnoe.localtest.me /":      func(p *Platform) { p.Port = 443 },
		"http://web.cnoe.localtest.me:443 web.cnoe.localtest.me /":   func(p *Platform) { p.Protocol, p.Port = "http", 443 },
		"http://localhost/web localhost /web": func(p *Platform) {
			p.Protocol, p.Port, p.Host, p.PathRouting = "http", 80, "localhost", true
		},
		"https://proxy.example/web localhost /web": func(p *Platform) {
			p.ExternalURL, p.IngressHost, p.PathRouting = "https://proxy.example:443/", "localhost", true
		},
		"http://web.proxy.example:8080 web.cnoe.localtest.me /": func(p *Platform) {
			p.ExternalURL = "http://proxy.example:8080"
		},
	} {
		p := Default()
		edit(&p)
		if got := p.URL("web") + " " + p.HostOf("web") + " " + p.PathOf("web"); got != want || len(p.Check()) > 0 {
			t.Errorf("got %s and %v, want %s", got, p.Check(), want)
		}
	}
}

func TestParsePortMappings(t *testing.T) {
	got, err := ParsePortMappings(" 22:32222, 65535 : 1,")
	if want := []PortMapping{{22, 32222}, {65535, 1}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"22": "write HOST:NODE", "0:1": `"0" is not a port`, "1:65536": `"65536" is not a port`,
		"-1:1": "not a port", "1:2:3": "not a port", "1:2,1:3": "given twice",
	} {
		if _, err := ParsePortMappings(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParsePortMappings(f *testing.F) {
	for _, seed := range []string{"", "22:32222,9090:39090", " 1 : 2 ,", "1:2,01:3", "65536:1", "+1:1", "1:2/udp"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		mappings, err := ParsePortMappings(text)
		if err != nil {
			return
		}
		var written []string
		for _, m := range mappings {
			if min(m.HostPort, m.ContainerPort) < 1 || max(m.HostPort, m.ContainerPort) > 65535 {
				t.Fatalf("%v is out of range", m)
			}
			written = append(written, fmt.Sprintf("%d:%d", m.HostPort, m.ContainerPort))
		}
		again, err := ParsePortMappings(strings.Join(written, ","))
		if err != nil || !slices.Equal(again, mappings) || len(mappings) != strings.Count(text, ":") {
			t.Fatalf("got %v, and then %v, %v", mappings, again, err)
		}
	})
}
