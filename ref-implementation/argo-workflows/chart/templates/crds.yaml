{{- /* The controller validates these. Their full schemas would cost the API server much memory. */}}
{{- $kinds := dict
  "Workflow" (list "wf") "WorkflowTemplate" (list "wftmpl") "ClusterWorkflowTemplate" (list "clusterwftmpl" "cwft")
  "CronWorkflow" (list "cwf" "cronwf") "WorkflowEventBinding" (list "wfeb") "WorkflowTaskSet" (list "wfts")
  "WorkflowTaskResult" (list) "WorkflowArtifactGCTask" (list "wfat") }}
{{- range $kind, $short := $kinds }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower $kind }}s.argoproj.io
spec:
  group: argoproj.io
  scope: {{ hasPrefix "Cluster" $kind | ternary "Cluster" "Namespaced" }}
  names:
    kind: {{ $kind }}
    plural: {{ lower $kind }}s
    {{- with $short }}
    shortNames: {{ toJson . }}
    {{- end }}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      {{- if has $kind (list "WorkflowTaskSet" "WorkflowArtifactGCTask") }}
      subresources: {status: {}}
      {{- else if eq $kind "Workflow" }}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      {{- end }}
{{- end }}
