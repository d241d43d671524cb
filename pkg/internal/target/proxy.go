package target

import (
	"os"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// RecordedProxy returns the network with the proxy of earlier runs, and the ranges that those have found.
func RecordedProxy(i Intent) Network {
	recorded := i.Recorded.Credentials.Network.Proxy
	if recorded == nil {
		return Network{}
	}
	proxy := *recorded
	proxy.Cluster = slices.DeleteFunc(slices.Clone(proxy.Cluster), func(entry string) bool {
		return !strings.Contains(entry, "/")
	})
	return Network{Proxy: &proxy}
}

// ReadEnvironment changes the proxy by those of its variables that are set, and reports whether they name one.
func (n *Network) ReadEnvironment() (named bool) {
	proxy, problems := settings.ReadProxy(n.Proxy, os.LookupEnv)
	n.Proxy = proxy
	n.Problems.Add(problems)
	alone, _ := settings.ReadProxy(nil, os.LookupEnv)
	return alone != nil
}

// KeptProxyNote tells the user of a proxy that nothing on their machine names any more.
const KeptProxyNote = "the cluster keeps the proxy of an earlier run: " +
	"set HTTPS_PROXY and HTTP_PROXY to nothing to drop it"
