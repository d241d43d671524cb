package workflow

import (
	"cmp"
	"fmt"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigOf returns a kubeconfig with one context, which is that of an open platform, and with no path to a file.
func (l Locator) KubeconfigOf(p *Platform) ([]byte, error) {
	name := cmp.Or(l.Context, contextPrefix+p.Name)
	if l.Context+l.Kubeconfig == "" {
		access := p.config
		return clientcmd.Write(api.Config{
			CurrentContext: name,
			Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
			Clusters:       map[string]*api.Cluster{name: {Server: access.Host, CertificateAuthorityData: access.CAData}},
			AuthInfos: map[string]*api.AuthInfo{
				name: {ClientCertificateData: access.CertData, ClientKeyData: access.KeyData},
			},
		})
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = l.Kubeconfig
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	file.CurrentContext = name
	if err := cmp.Or(api.MinifyConfig(file), api.FlattenConfig(file)); err != nil {
		return nil, fmt.Errorf("reading the context %s: %w", name, err)
	}
	return clientcmd.Write(*file)
}
