package core

import (
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	ingressName       = "ingress-nginx-controller"
	certificateSecret = "idpbuilder-cert"
)

// IngressPodPort returns the port on which the ingress's pod serves a protocol.
func IngressPodPort(protocol string) int {
	return map[string]int{"http": 8000, "https": 8443}[protocol]
}

func (b *builder) ingressController(p settings.Platform, c credentials.Credentials) {
	b.addNamespace()
	b.addKeyPair(certificateSecret, c)
	b.addCA("default", c)
	b.routeFrontDoor(p)

	// Pods use the platform's URLs as they are, so the Service has every port that those name.
	protocols := map[int]string{80: "http", 443: "https"}
	if external, err := url.Parse(p.ExternalURL); err == nil {
		if port, err := settings.ParsePort(external.Port()); err == nil {
			protocols[port] = external.Scheme
		}
	}
	protocols[p.Port] = p.Protocol
	var ports []fields
	for _, port := range slices.Sorted(maps.Keys(protocols)) {
		protocol := protocols[port]
		name := fmt.Sprintf("%s-%d", protocol, port)
		if name == "http-80" || name == "https-443" {
			name = protocol
		}
		ports = append(ports, fields{"name": name, "port": port, "protocol": "TCP", "targetPort": protocol})
	}
	b.set("Service", ingressName, ports, "spec", "ports")
}
