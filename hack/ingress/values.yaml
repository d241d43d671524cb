image: docker.io/library/traefik
# Options of Traefik's kubernetesIngressNGINX provider.
provider:
  httpEntryPoint: http
  httpsEntryPoint: https
  watchIngressWithoutClass: true
  # Argo CD calls an Ingress healthy only once its status has an address.
  publishStatusAddress: localhost
  # Without this, proxy-body-size has no effect.
  proxyRequestBuffering: true
  allowSnippetAnnotations: true
  strictValidatePathType: false
