package cluster

import (
	"bytes"
	"net"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// accessOf returns the administrator's access from what an inspection has read anyway. Asking kind takes eight more of
// the engine's processes. It returns nil where the API server may be elsewhere than at its node's published port.
func (e *Engine) accessOf(name string, nodes []container, adminConf string) *rest.Config {
	var server string
	for _, node := range nodes {
		published := node.NetworkSettings.Ports["6443/tcp"]
		if !node.ours() || node.Config.Labels["desktop.docker.io/ports/6443/tcp"] != "" {
			return nil
		} else if node.Name == controlPlane(name) && len(published) > 0 {
			server = "https://" + net.JoinHostPort(published[0].HostIP, published[0].HostPort)
		}
	}
	if e.program != "docker" || server == "" {
		return nil
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(adminConf))
	if err != nil {
		return nil
	}
	config.Host = server
	return config
}

// IsCurrentContext reports whether ExportKubeconfig would change nothing. The access may be nil.
func IsCurrentContext(name string, access *rest.Config) bool {
	file, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if name = "kind-" + name; err != nil || access == nil || file.CurrentContext != name {
		return false
	}
	current, cluster, user := file.Contexts[name], file.Clusters[name], file.AuthInfos[name]
	return current != nil && cluster != nil && user != nil && current.Cluster == name && current.AuthInfo == name &&
		cluster.Server == access.Host && bytes.Equal(cluster.CertificateAuthorityData, access.CAData) &&
		bytes.Equal(user.ClientCertificateData, access.CertData) && bytes.Equal(user.ClientKeyData, access.KeyData)
}
