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
  # As in ingress-nginx. With Traefik's own minute, a request for a pod that has just gone waits that long for another.
  proxyConnectTimeout: 5
  allowSnippetAnnotations: true
  strictValidatePathType: false
