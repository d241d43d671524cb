image: "" # required
dns: {image: "registry.k8s.io/coredns/coredns:v1.12.1"} # which kind's default node has already
