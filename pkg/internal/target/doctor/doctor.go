// Package doctor checks whether a machine can hold a platform, and says how to fix what cannot.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// The results of a check.
const (
	OK      = "ok"
	Warning = "warning"
	Failed  = "failed"
	Skipped = "skipped"
)

const gib = 1 << 30

// Check is one result. Its JSON form is what doctor prints.
type Check struct {
	Name   string `json:"name"`
	Result string `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Machine is what the checks look at, beside the container engine.
type Machine struct {
	// Proc is Linux's /proc.
	Proc   fs.FS
	Lookup func(ctx context.Context, host string) ([]string, error)
	Proxy  *httpproxy.Config
}

// Examine checks the machine for a platform with the given settings.
func (m Machine) Examine(ctx context.Context, p settings.Platform) []Check {
	p.ExternalURL = ""                       // the checks are of this machine, not of a proxy in front
	page, _ := url.Parse(p.URL(core.ArgoCD)) // the settings have been checked
	local := []Check{m.inotify(), m.dns(ctx, page.Hostname()), m.proxy(page)}
	engine, err := cluster.Connect(ctx, nil)
	var host cluster.Host
	if err == nil {
		host, err = engine.Host(ctx)
	}
	if err != nil {
		// The engine's errors have the form "what is wrong: what to do".
		first, _, _ := strings.Cut(err.Error(), "\n")
		detail, fix, _ := strings.Cut(first, ": ")
		return append([]Check{{"engine", Failed, detail, fix}}, local...)
	}
	cgroup := Check{"cgroup", OK, "version 2", ""}
	if host.CgroupV1 {
		cgroup = Check{"cgroup", Warning, "version 1, which Kubernetes 1.35 and later refuse",
			"keep the default --kube-version, or boot with systemd.unified_cgroup_hierarchy=1"}
	}
	disk := Check{"disk", Skipped, "the engine's storage cannot be seen from here", ""}
	if free, known := freeSpace(host.Storage); known {
		fix := fmt.Sprintf("free space in %s, as with `%s system prune`", host.Storage, host.Program)
		disk = amount("disk", free, 5*gib, 15*gib, fix)
	}
	memory := amount("memory", host.Memory, 2*gib, 5*gib, "give the engine's machine more, or use --core-only")
	return append([]Check{{"engine", OK, host.Program, ""}, memory, disk, cgroup, port(ctx, engine, p)}, local...)
}

func amount(name string, have, least, ample int64, fix string) Check {
	detail := fmt.Sprintf("%.1f GiB", float64(have)/gib)
	switch {
	case have < least:
		return Check{name, Failed, fmt.Sprintf("%s, and the core needs %d", detail, least/gib), fix}
	case have < ample:
		detail += fmt.Sprintf(", and the reference implementation should have %d", ample/gib)
		return Check{name, Warning, detail, fix}
	}
	return Check{name, OK, detail, ""}
}

func port(ctx context.Context, engine *cluster.Engine, p settings.Platform) Check {
	config, err := cluster.Configure(p, settings.DefaultNode())
	if err == nil {
		err = engine.Preflight(ctx, config, true)
	}
	if err != nil {
		detail, fix, _ := strings.Cut(err.Error(), ": ")
		return Check{"port", Failed, detail, fix}
	}
	return Check{"port", OK, fmt.Sprintf("%d is free, or is the cluster %s's", p.Port, p.Name), ""}
}

// inotify goes by the limits that kind's known issues recommend.
func (m Machine) inotify() Check {
	var low, fixes []string
	for _, limit := range []struct {
		name  string
		least int
	}{{"max_user_instances", 512}, {"max_user_watches", 524288}} {
		text, err := fs.ReadFile(m.Proc, "sys/fs/inotify/"+limit.name)
		if err != nil {
			return Check{"inotify", Skipped, "the limits cannot be seen from here", ""}
		}
		if have, _ := strconv.Atoi(strings.TrimSpace(string(text))); have < limit.least {
			low = append(low, fmt.Sprintf("%s is %d", limit.name, have))
			fixes = append(fixes, fmt.Sprintf("fs.inotify.%s=%d", limit.name, limit.least))
		}
	}
	if len(low) > 0 {
		return Check{"inotify", Warning, strings.Join(low, " and ") + ", which can break a second cluster",
			"sudo sysctl " + strings.Join(fixes, " ")}
	}
	return Check{"inotify", OK, "the limits are high enough", ""}
}

func (m Machine) dns(ctx context.Context, name string) Check {
	addresses, err := m.Lookup(ctx, name)
	switch {
	case err != nil:
		return Check{"dns", Failed, name + " does not resolve; some resolvers drop names that lead to 127.0.0.1",
			"add `127.0.0.1 " + name + "` and the platform's other names to your hosts file, or choose another --host"}
	case !slices.ContainsFunc(addresses, func(address string) bool { return net.ParseIP(address).IsLoopback() }):
		return Check{"dns", Warning, name + " resolves to " + strings.Join(addresses, ", ") + ", not to loopback",
			"if that is this machine, give it as --listen-address"}
	}
	return Check{"dns", OK, name + " resolves to loopback", ""}
}

// proxy never shows a proxy's URL, which may hold a password.
func (m Machine) proxy(page *url.URL) Check {
	through, err := m.Proxy.ProxyFunc()(page)
	switch {
	case err != nil:
		return Check{"proxy", Warning, "the proxy's setting is not a URL", "correct HTTPS_PROXY and HTTP_PROXY"}
	case through == nil:
		return Check{"proxy", OK, "requests to the platform go direct", ""}
	case net.ParseIP(through.Hostname()).IsLoopback() || through.Hostname() == "localhost":
		return Check{"proxy", Warning, "the proxy is on loopback, where the cluster's node cannot reach it",
			"give it an address that containers can reach"}
	}
	return Check{"proxy", Warning, "requests to " + page.Hostname() + " would go through the proxy",
		"add the platform's --host to NO_PROXY"}
}
