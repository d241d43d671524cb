package existing

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// rulesDir has the files that are read inside the root server block, and zonesDir those that are server blocks.
	rulesDir = "/etc/coredns-configs"
	zonesDir = "/etc/coredns-packages"

	rulesImport = "import " + rulesDir + "/*.conf"
	zonesImport = "import " + zonesDir + "/*.server"
)

// withImports returns a Corefile that reads our files too, and whether it has a root server block to do that in.
func withImports(corefile string) (string, bool) {
	corefile = withoutImports(corefile)
	root := regexp.MustCompile(`(?m)^[ \t]*(dns://)?\.(:\d+)?[ \t]+\{[ \t]*(#.*)?\r?\n`).FindStringIndex(corefile)
	if root == nil {
		return corefile, false
	}
	return zonesImport + "\n" + corefile[:root[1]] + "    " + rulesImport + "\n" + corefile[root[1]:], true
}

// withoutImports undoes withImports, and leaves every other line as it is.
func withoutImports(corefile string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(corefile)), func(line string) bool {
		return strings.TrimSpace(line) == rulesImport || strings.TrimSpace(line) == zonesImport
	}), "")
}

// serves reports whether a Corefile names a zone on a line that opens a block.
func serves(corefile, zone string) bool {
	name := regexp.QuoteMeta(strings.TrimSuffix(zone, "."))
	return regexp.MustCompile(`(?mi)^([^#\n]*[ \t,])?(dns://)?` + name + `\.?(:53)?[ \t,][^#\n]*\{`).MatchString(corefile)
}

// upstream returns the first address that questions are forwarded to, from the zone's server block on.
func upstream(corefile, zone string) string {
	block := `(?ms)^[ \t]*` + regexp.QuoteMeta(zone) + `(?::\d+)?[ \t]+\{.*?^[ \t]*forward[ \t]+\.[ \t]+(\S+)`
	if match := regexp.MustCompile(block).FindStringSubmatch(corefile); match != nil {
		return match[1]
	}
	return ""
}

// clusterDomains returns the zones that a Corefile has Kubernetes answer.
func clusterDomains(corefile string) (domains []string) {
	for _, match := range regexp.MustCompile(`(?m)^[ \t]*kubernetes[ \t]+([^{#\n]*)`).FindAllStringSubmatch(corefile, -1) {
		for zone := range strings.FieldsSeq(match[1]) {
			domains = append(domains, strings.TrimSuffix(zone, "."))
		}
	}
	return domains
}
