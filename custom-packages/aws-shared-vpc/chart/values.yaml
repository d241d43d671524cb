# The Applications give the package's values, and which part to render.
externalDNS: {image: "registry.k8s.io/external-dns/external-dns:v0.21.0"}
curl: {image: "docker.io/curlimages/curl:8.16.0"}
providers:
  - apiVersion: pkg.crossplane.io/v1
    metadata: {name: provider-aws-ec2}
    spec: {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-ec2:v2.6.0"}
  - apiVersion: pkg.crossplane.io/v1
    metadata: {name: provider-aws-iam}
    spec: {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-iam:v2.6.0"}
  - apiVersion: pkg.crossplane.io/v1
    metadata: {name: provider-aws-ram}
    spec: {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-ram:v2.6.0"}
  - apiVersion: pkg.crossplane.io/v1
    metadata: {name: provider-aws-route53}
    spec: {package: "xpkg.crossplane.io/crossplane-contrib/provider-aws-route53:v2.6.0"}
