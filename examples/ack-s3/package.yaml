apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: ack-s3
spec:
  description: A bucket in LocalStack, made by AWS's own S3 controller
  requires: [localstack]
  patches:
    # Without this, Argo CD takes a Bucket for healthy as soon as the object exists.
    - target: {package: argocd, kind: ConfigMap, name: argocd-cm}
      patch: |
        data:
          resource.customizations.health.s3.services.k8s.aws_Bucket: |
            local health = {status = "Progressing", message = "Waiting for the controller"}
            for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
              if condition.status == "True" then
                if condition.type == "ACK.Terminal" then
                  return {status = "Degraded", message = condition.message}
                elseif condition.type == "ACK.Recoverable" then
                  health.message = condition.message
                elseif condition.type == "ACK.ResourceSynced" then
                  health = {status = "Healthy", message = condition.message}
                end
              end
            end
            return health
  tests:
    - tests/bucket.yaml
