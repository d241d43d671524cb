package settings

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Network says how a platform reaches the outside. A proxy may have a password, so its JSON form is kept in a Secret.
type Network struct {
	// Proxy is nil until the environment of some run names one.
	Proxy *Proxy `json:"proxy,omitempty"`
	// ExtraCA has, in PEM, the authorities to trust beside the usual ones.
	ExtraCA string `json:"extraCA,omitempty"`
	// Mirrors has each registry's mirror.
	Mirrors map[string]Mirror `json:"mirrors,omitempty"`
	// MirrorHistory is a digest of all the mirrors that the cluster has had, since their images stay in its nodes.
	MirrorHistory string `json:"mirrorHistory,omitempty"`
}

// SetMirrors replaces the mirrors.
func (n *Network) SetMirrors(mirrors map[string]Mirror) {
	if len(mirrors) > 0 && !maps.Equal(mirrors, n.Mirrors) {
		n.MirrorHistory = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n.MirrorHistory, mirrors)))
	}
	n.Mirrors = mirrors
}

// Proxy holds the values of the usual variables. None has a quote, a space or a dollar sign.
type Proxy struct {
	HTTP  string `json:"http,omitempty"`
	HTTPS string `json:"https,omitempty"`
	// Direct is the user's NO_PROXY, and Cluster what must be added to it.
	Direct  []string `json:"direct,omitempty"`
	Cluster []string `json:"cluster,omitempty"`
}

// On reports whether there is a proxy.
func (p *Proxy) On() bool { return p != nil && p.HTTP+p.HTTPS != "" }

// Variables returns the environment of a process that is to use the proxy, and to reach more hosts directly.
// Each name comes in both cases, since programs differ in which they read.
func (p *Proxy) Variables(more ...string) map[string]string {
	variables := map[string]string{}
	direct := strings.Join(slices.Concat(p.Direct, p.Cluster, more), ",")
	for name, value := range map[string]string{"HTTP_PROXY": p.HTTP, "HTTPS_PROXY": p.HTTPS, "NO_PROXY": direct} {
		variables[name], variables[strings.ToLower(name)] = value, value
	}
	return variables
}

// ReadProxy returns old, changed by those of the proxy's variables that are set, even to nothing.
// No warning quotes a value, which may hold a password.
func ReadProxy(old *Proxy, lookup func(string) (string, bool)) (*Proxy, problem.List) {
	variable := func(name string) (string, bool) {
		upper, hasUpper := lookup(name)
		lower, hasLower := lookup(strings.ToLower(name))
		return strings.TrimSpace(cmp.Or(upper, lower)), hasUpper || hasLower
	}
	var problems problem.List
	proxy, named := *cmp.Or(old, &Proxy{}), old != nil
	for name, field := range map[string]*string{"HTTP_PROXY": &proxy.HTTP, "HTTPS_PROXY": &proxy.HTTPS} {
		text, set := variable(name)
		if set {
			*field = ""
		}
		if text == "" {
			continue
		}
		named = true
		switch u, ok := parseURL(text, "http", "https", "socks5", "socks5h"); {
		case !ok:
			problems.Warnf(problem.Place{File: name}, "is not a proxy's URL, and the cluster goes without: "+
				"write one such as http://proxy.example.com:3128, and percent-encode any password")
		case isLoopback(u.Hostname()):
			problems.Warnf(problem.Place{File: name}, "the cluster cannot reach a proxy on this machine's "+
				"loopback, and goes without: give an address that containers can reach")
		default:
			// The URL goes into shell scripts and pods' variables, both of which expand a dollar sign.
			*field = strings.ReplaceAll((&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String(), "$", "%24")
		}
	}
	if !named {
		return nil, problems
	}
	if text, set := variable("NO_PROXY"); set {
		hosts := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		// An entry with other characters matches no host, and would need quoting.
		valid := regexp.MustCompile(`^[\w.*:/\[\]-]+$`)
		proxy.Direct = slices.DeleteFunc(hosts, func(host string) bool { return !valid.MatchString(host) })
	}
	return &proxy, problems
}

func isLoopback(host string) bool {
	ip := net.ParseIP(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// parseURL reads a URL with one of the schemes, of which the first is implied.
func parseURL(text string, schemes ...string) (*url.URL, bool) {
	if !strings.Contains(text, "://") {
		text = schemes[0] + "://" + text
	}
	u, err := url.Parse(text)
	hostAndPort := regexp.MustCompile(`^(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:\d{1,5})?$`)
	return u, err == nil && slices.Contains(schemes, u.Scheme) && hostAndPort.MatchString(u.Host)
}

// Mirror serves another registry's images.
type Mirror struct {
	// Server is a URL with no path.
	Server string `json:"server"`
	// Prefix is what the mirror puts before the name of a repository. It starts with a slash, unless it is empty.
	Prefix string `json:"prefix,omitempty"`
}

// ParseMirrors reads values of the form URL, for Docker Hub, or REGISTRY=URL. It skips empty ones.
func ParseMirrors(values []string) (map[string]Mirror, error) {
	mirrors := map[string]Mirror{}
	for _, value := range values {
		if value == "" {
			continue
		}
		if strings.Contains(value, "@") {
			return nil, errors.New("a mirror's URL cannot hold a user or a password")
		}
		registry, address, found := strings.Cut(value, "=")
		if !found {
			registry, address = "docker.io", value
		}
		if registry = strings.ToLower(registry); registry == "index.docker.io" || registry == "registry-1.docker.io" {
			registry = "docker.io"
		}
		u, ok := parseURL(address, "https", "http")
		switch {
		case !regexp.MustCompile(`^[a-z0-9][a-z0-9-]*([.:][a-z0-9-]+)+$`).MatchString(registry):
			return nil, fmt.Errorf("%q is not a registry: write URL for Docker Hub, or REGISTRY=URL, "+
				"such as quay.io=https://mirror.example.com", registry)
		case !ok || u.RawQuery+u.Fragment != "" || !regexp.MustCompile(`^(/[a-z0-9][a-z0-9._-]*)*/?$`).MatchString(u.Path):
			return nil, fmt.Errorf("%q is not a mirror's URL: "+
				"write one such as https://mirror.example.com or https://harbor.example.com/project", address)
		case isLoopback(u.Hostname()):
			return nil, fmt.Errorf("%s would be the node itself: give an address that containers can reach", u.Hostname())
		case mirrors[registry] != Mirror{}:
			return nil, fmt.Errorf("%s has two mirrors: give it one", registry)
		}
		prefix := strings.TrimSuffix(u.Path, "/")
		if strings.HasPrefix(prefix+"/", "/v2/") { // as containerd's own settings have it
			prefix = prefix[len("/v2"):]
		}
		mirrors[registry] = Mirror{u.Scheme + "://" + u.Host, prefix}
	}
	return mirrors, nil
}
