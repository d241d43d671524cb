package settings

// Existing is what a cluster that idpbuilder did not make offers. It is zero for a cluster of our own.
// Its JSON form is part of the record in the cluster.
type Existing struct {
	On bool `json:"on"`
	// ServiceRange has the cluster's Service CIDRs, separated by commas. It is empty if the cluster does not tell.
	ServiceRange string `json:"serviceRange,omitempty"`
	// DNS says that CoreDNS can be extended.
	DNS bool `json:"dns,omitempty"`
	// IngressNode says that a node is labelled to give the ingress its ports 80 and 443.
	IngressNode bool `json:"ingressNode,omitempty"`
}
