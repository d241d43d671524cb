//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-feature/go-sdk-contrib/providers/ofrep"
	"github.com/open-feature/go-sdk/openfeature"

	"github.com/idpbuilder/idpbuilder/hack/testbed"
)

func TestPackagesFlagd(t *testing.T) {
	const origin = "https://shop.example"
	needProgram(t, testbed.Flagd())
	c, dir := packagesCluster(t), copyOfPackage(t, "flagd")
	c.removeAfter(t, "flagd")
	c.create(t, "--core-only", "-p", dir,
		"--set", "flagd.tenants=[demo, shop]", "--set", `flagd.corsOrigins=["`+origin+`"]`)

	web := c.web(t)
	bulk := func(tenant string) string { return c.url("flagd") + "/" + tenant + "/ofrep/v1/evaluate/flags" }
	clients := map[string]*openfeature.Client{}
	t.Cleanup(openfeature.Shutdown)
	for _, tenant := range []string{"demo", "shop"} {
		provider := ofrep.NewProvider(c.url("flagd")+"/"+tenant, ofrep.WithClient(web))
		if err := openfeature.SetNamedProviderAndWait(tenant, provider); err != nil {
			t.Fatal(err)
		}
		clients[tenant] = openfeature.NewClient(tenant)
		eventually(t, "the ingress routes to "+tenant, func() bool {
			return fetch(web, "POST", bulk(tenant), "{}").status == 200
		})
	}
	checkout := func(t *testing.T, tenant string, attributes map[string]any) openfeature.BooleanEvaluationDetails {
		t.Helper()
		details, err := clients[tenant].BooleanValueDetails(t.Context(), "new-checkout", false,
			openfeature.NewEvaluationContext("user-1", attributes))
		if err != nil {
			t.Fatal(err)
		}
		return details
	}

	t.Run("Tests", func(t *testing.T) {
		c.test(t, 0, "--only", "flagd").passes(t, "Pod flagd-demo/evaluates-flags", "Pod flagd-shop/evaluates-flags")
	})
	t.Run("Targeting", func(t *testing.T) {
		beta := checkout(t, "demo", map[string]any{"plan": "beta"})
		equal(t, "the flag on the beta plan", beta.Value, true)
		equal(t, "its reason", beta.Reason, openfeature.TargetingMatchReason)
		equal(t, "the variant on the free plan", checkout(t, "demo", map[string]any{"plan": "free"}).Variant, "off")
	})

	t.Run("Tenants", func(t *testing.T) {
		for tenant, want := range map[string]string{"demo": "Welcome to the demo", "shop": "Welcome"} {
			equal(t, "the banner of "+tenant,
				clients[tenant].String(t.Context(), "banner", "no answer", openfeature.EvaluationContext{}), want)
			c.checkRestricted(t, "flagd-"+tenant)
			equal(t, "what the NetworkPolicy limits",
				c.field(t, "flagd-"+tenant, "networkpolicy/flagd", ".spec.policyTypes[*]"), "Ingress Egress")
		}
		equal(t, "the status for an unknown tenant", fetch(web, "POST", bulk("other"), "{}").status, 404)
	})

	t.Run("CORS", func(t *testing.T) {
		for from, want := range map[string]string{origin: origin, "https://other.example": ""} {
			preflight := fetch(web, "OPTIONS", bulk("demo"), "", "Origin", from,
				"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type")
			for _, response := range []page{preflight, fetch(web, "POST", bulk("demo"), "{}", "Origin", from)} {
				response.ok(t)
				equal(t, "the origin allowed for "+from, response.header.Get("Access-Control-Allow-Origin"), want)
			}
		}
	})

	t.Run("Edit", func(t *testing.T) {
		processes := func() string {
			return c.kubectl(t, "get", "pods", "-A", "-l", "app.kubernetes.io/name=flagd", "-o", "jsonpath={..containerID}")
		}
		before, file := processes(), filepath.Join(dir, "chart", "flags.json")
		original, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		// The second edit shows that flagd still watches a file that was replaced.
		for _, tenants := range [][2]string{{"shop", "demo"}, {"demo", "shop"}} {
			on, off, start := tenants[0], tenants[1], time.Now()
			write(t, dir, "-- chart/flags.json --\n"+
				strings.Replace(string(original), `{"var": "plan"}, "beta"`, `{"var": "tenant"}, "`+on+`"`, 1))
			c.create(t, "-p", dir)
			created := time.Now()
			eventually(t, "the flag is on for "+on+" alone", func() bool {
				return checkout(t, on, nil).Value && !checkout(t, off, nil).Value
			})
			t.Logf("create took %v, and the answer changed within %v more", created.Sub(start), time.Since(created))
			if time.Since(created) > 15*time.Second {
				t.Error("the edit waited for the kubelet's periodic visit")
			}
			equal(t, "the flag for a client that claims to be "+on, checkout(t, off, map[string]any{"tenant": on}).Value, false)
		}
		contains(t, before, "://")
		equal(t, "the containers", processes(), before)
	})

	t.Run("NotExposed", func(t *testing.T) {
		c.create(t, "-p", dir, "--set", "flagd.expose=false", "--set", "flagd.tenants=[demo]")
		eventually(t, "the route is gone", func() bool { return fetch(web, "POST", bulk("demo"), "{}").status == 404 })
		eventually(t, "the other tenant is gone", func() bool { return !c.exists(t, "", "namespace/flagd-shop") })

		const ask = "curl -sS --max-time 5 -d '{}' http://flagd.flagd-demo:8016/ofrep/v1/evaluate/flags/banner"
		if !onTestbed() { // which enforces no NetworkPolicy
			c.inPod(t, curlImage, ask).exits(t, 28)
		}
		c.kubectl(t, "label", "namespace/default", "--overwrite", "idpbuilder.dev/flagd-tenant=demo")
		defer c.kubectl(t, "label", "namespace/default", "idpbuilder.dev/flagd-tenant-")
		eventually(t, "a pod gets an answer", func() bool {
			return strings.Contains(c.inPod(t, curlImage, ask).stdout, "Welcome to the demo")
		})
	})
}
