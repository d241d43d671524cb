apiVersion: metacontroller.k8s.io/v1alpha1
kind: DecoratorController
metadata:
  name: profiles
  annotations:
    argocd.argoproj.io/sync-wave: "1" # once its hook answers
spec:
  resources:
    - apiVersion: v1
      resource: namespaces
      labelSelector:
        matchExpressions:
          - {key: idpbuilder.dev/profile, operator: Exists}
  attachments:
    - apiVersion: v1
      resource: serviceaccounts
    - apiVersion: v1
      resource: resourcequotas
      updateStrategy: {method: InPlace}
    - apiVersion: rbac.authorization.k8s.io/v1
      resource: rolebindings
      updateStrategy: {method: Recreate} # a roleRef cannot change
  hooks:
    sync:
      webhook:
        # The values are here because a change to this spec makes Metacontroller visit every profile again.
        url: http://profile-hook.metacontroller.svc/sync?role=${values.role}&cpu=${values.quota.cpu}&memory=${values.quota.memory}&pods=${values.quota.pods}
