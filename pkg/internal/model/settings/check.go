package settings

import (
	"net"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// maxNameLength keeps the node's name, NAME-control-plane, within a host name's 63 characters.
const maxNameLength = 49

// maxWorkers is more than one machine runs well.
const maxWorkers = 20

func flag(name string) problem.Place { return problem.Place{File: "--" + name} }

// CheckName checks a cluster's name.
func CheckName(name string) (problems problem.List) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > maxNameLength {
		problems.Errorf(flag("name"),
			"%q is not a cluster name: use up to %d lower-case letters, digits, dots and dashes", name, maxNameLength)
	}
	return problems
}

// Check returns what is wrong with the settings, by the flags that give them.
func (p Platform) Check() problem.List {
	problems := CheckName(p.Name)
	if p.Protocol != "https" && p.Protocol != "http" {
		problems.Errorf(flag("protocol"), "%q is neither https nor http", p.Protocol)
	}
	host := func(name, value string) {
		if net.ParseIP(value) != nil && !p.PathRouting {
			problems.Errorf(flag(name),
				"%s is an address, which has no subdomains: give a name, or add --use-path-routing", value)
		} else if len(validation.IsDNS1123Subdomain(value)) > 0 {
			problems.Errorf(flag(name),
				"%q is not a host name: write one such as idp.example.com, with no scheme or port", value)
		}
	}
	if host("host", p.Host); p.IngressHost != "" {
		host("ingress-host-name", p.IngressHost)
	}
	if p.ExternalURL != "" {
		u, err := url.Parse(p.ExternalURL)
		bare := err == nil && u.Scheme+"://"+u.Host == strings.TrimSuffix(p.ExternalURL, "/")
		if !bare || u.Scheme != "https" && u.Scheme != "http" {
			problems.Errorf(flag("external-url"), "write a URL with no user or path, such as https://idp.example.com")
		} else if host("external-url", u.Hostname()); u.Port() != "" {
			if _, err := ParsePort(u.Port()); err != nil {
				problems.Errorf(flag("external-url"), "%v", err)
			}
		}
	}
	return problems
}

// Check returns what is wrong with the settings, by the flags that give them.
func (n Node) Check() (problems problem.List) {
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+(@sha256:[0-9a-f]{64})?$`).MatchString(n.KubeVersion) {
		problems.Errorf(flag("kube-version"),
			"%q is not a Kubernetes version such as %s", n.KubeVersion, DefaultNode().KubeVersion)
	}
	if n.Workers < 0 || n.Workers > maxWorkers {
		problems.Errorf(flag("workers"), "%d is not a number from 0 to %d", n.Workers, maxWorkers)
	}
	if net.ParseIP(n.ListenAddress) == nil {
		problems.Errorf(flag("listen-address"), "%q is not an IP address such as 127.0.0.1 or 0.0.0.0", n.ListenAddress)
	}
	return problems
}
