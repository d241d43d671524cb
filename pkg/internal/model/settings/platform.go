// Package settings holds the choices that shape a platform, and the addresses that follow from them.
package settings

import (
	"net"
	"net/url"
	"strconv"
)

// Platform says what a platform is called and how it is reached.
// Its JSON form is part of the record in the cluster.
type Platform struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	// IngressHost is the name under which a proxy in front reaches the ingress. Empty means Host.
	IngressHost string `json:"ingressHost,omitempty"`
	// ExternalURL is the address of such a proxy, which links and logins then use. It has no path.
	ExternalURL string `json:"externalURL,omitempty"`
	PathRouting bool   `json:"pathRouting,omitempty"`
	DevPassword bool   `json:"devPassword,omitempty"`
	// Exposed says that other machines may reach the platform, so it must offer nothing to a visitor with no login.
	// No flag sets it: it follows from where the ingress listens, from ExternalURL, and from whose cluster it is.
	Exposed  bool     `json:"exposed,omitempty"`
	Existing Existing `json:"guest,omitzero"`
}

// Default returns the platform that create makes when given no flags.
func Default() Platform {
	return Platform{Name: "localdev", Protocol: "https", Host: "cnoe.localtest.me", Port: 8443}
}

// IngressName returns IngressHost, or Host when there is none.
func (p Platform) IngressName() string {
	if p.IngressHost != "" {
		return p.IngressHost
	}
	return p.Host
}

// HostOf returns the host name that the Ingress of the named service matches.
func (p Platform) HostOf(service string) string {
	if p.PathRouting {
		return p.IngressName()
	}
	return service + "." + p.IngressName()
}

// PathOf returns the path that the Ingress of the named service matches.
func (p Platform) PathOf(service string) string {
	if p.PathRouting {
		return "/" + service
	}
	return "/"
}

// URL returns the address that links and logins use for the named service, with no trailing slash.
func (p Platform) URL(service string) string {
	u := url.URL{Scheme: p.Protocol, Host: net.JoinHostPort(p.Host, strconv.Itoa(p.Port))}
	if external, err := url.Parse(p.ExternalURL); err == nil && external.Host != "" {
		u.Scheme, u.Host = external.Scheme, external.Host
	}
	if port := u.Port(); u.Scheme == "https" && port == "443" || u.Scheme == "http" && port == "80" {
		u.Host = u.Hostname()
	}
	if p.PathRouting {
		u.Path = "/" + service
	} else {
		u.Host = service + "." + u.Host
	}
	return u.String()
}

// NeedsPortForward reports whether the links work only through a port that the user forwards to the ingress.
func (p Platform) NeedsPortForward() bool {
	return p.Existing.On && !p.Existing.IngressNode && p.ExternalURL == ""
}
