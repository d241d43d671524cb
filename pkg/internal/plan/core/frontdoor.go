package core

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// FrontDoorName is that of the page's link, and frontDoorPath one that no service's name can give.
const (
	FrontDoorName = "Home"
	frontDoorPath = "/_idp"
	frontDoor     = "front-door"
)

// FrontDoorURL returns the address of the page that leads to all others.
func FrontDoorURL(p settings.Platform) string {
	p.PathRouting = true
	return strings.TrimSuffix(p.URL(""), "/") + frontDoorPath + "/"
}

// HasFrontDoor reports whether an inventory of the core has the page.
func HasFrontDoor(objects []kube.Ref) bool {
	return slices.Contains(objects, kube.Ref{Kind: "ConfigMap", Namespace: NamespaceOf(Gitea), Name: frontDoor})
}

// Link is an address for the user to open.
type Link struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// FrontDoor returns the ConfigMap that the page shows. No pod mounts it, so a new link restarts nothing.
// oneLogin says that the package sso is installed.
func FrontDoor(p settings.Platform, links []Link, oneLogin bool) yamldoc.Document {
	flag := ""
	if p.Existing.On {
		flag = " --kube-context CONTEXT"
	} else if p.Name != settings.Default().Name {
		flag = " --name " + p.Name
	}
	text, _ := json.Marshal(fields{ // It has only strings and flags.
		"cluster": p.Name, "flag": flag, "links": links, "argocd": p.URL(ArgoCD),
		"oneLogin": oneLogin, "showsHealth": !p.Exposed,
	})
	return yamldoc.Document{File: "core:" + Gitea, Node: yamldoc.NodeOf(fields{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{"name": frontDoor, "namespace": NamespaceOf(Gitea)},
		"data": fields{"platform.json": string(text)},
	})}
}

// letFrontDoorRead lets the page's container list and watch some objects of the builder's namespace.
func (b *builder) letFrontDoorRead(rule fields) {
	const rbac = "rbac.authorization.k8s.io"
	rule["verbs"] = []string{"list", "watch"}
	b.add(rbac+"/v1", "Role", b.named(frontDoor), fields{"rules": []fields{rule}})
	b.add(rbac+"/v1", "RoleBinding", b.named(frontDoor), fields{
		"roleRef":  fields{"apiGroup": rbac, "kind": "Role", "name": frontDoor},
		"subjects": []fields{{"kind": "ServiceAccount", "name": frontDoor, "namespace": NamespaceOf(Gitea)}},
	})
}

// routeFrontDoor gives the ingress's own file the page's routes. An Ingress that rewrites would change how all other
// paths of its host are matched, and one for the root could not give way to a package's.
func (b *builder) routeFrontDoor(p settings.Platform) {
	var hosts []string
	for _, host := range credentials.Hosts(p) {
		hosts = append(hosts, "Host(`"+host+"`)")
	}
	routers := fields{}
	for _, entry := range []string{"http", "https"} {
		add := func(name, rule string, priority int, middlewares ...string) {
			router := fields{
				"entryPoints": []string{entry}, "rule": "(" + strings.Join(hosts, " || ") + ") && " + rule,
				"priority": priority, "middlewares": middlewares, "service": frontDoor,
			}
			if routers[frontDoor+name+"-"+entry] = router; entry == "https" {
				router["tls"] = fields{}
			}
		}
		add("", "PathRegexp(`^"+frontDoorPath+`/[a-z]*(\.[a-z]+)?$`+"`)", 100_000, "index", "assets", "headers")
		add("-root", "(Path(`/`) || Path(`"+frontDoorPath+"`))", 1, "onward")
	}
	replace := func(from, to string) fields {
		return fields{"replacePathRegex": fields{"regex": from, "replacement": to}}
	}
	config, _ := json.Marshal(fields{ // YAML that has only strings and numbers
		"tls": fields{"stores": fields{"default": fields{
			"defaultCertificate": fields{"certFile": "/certificate/tls.crt", "keyFile": "/certificate/tls.key"},
		}}},
		"http": fields{
			"routers": routers,
			"services": fields{frontDoor: fields{"loadBalancer": fields{
				"servers": []fields{{"url": "http://my-gitea-http.gitea.svc:3000"}},
			}}},
			"middlewares": fields{
				"onward": fields{"redirectRegex": fields{"regex": "^.*$", "replacement": FrontDoorURL(p)}},
				"index":  replace("/$", "/index.html"),
				"assets": replace("^"+frontDoorPath+"/(.*)", "/assets/idpbuilder/$1"),
				"headers": fields{"headers": fields{
					"contentSecurityPolicy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
					"customResponseHeaders": fields{"Cache-Control": "no-store"},
				}},
			},
		},
	})
	b.set("ConfigMap", "ingress-nginx-traefik", string(config), "data", "certificate.yaml")
}
