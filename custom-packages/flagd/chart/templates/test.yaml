{{- /* Argo CD passes over this hook. `idpbuilder test` runs it. */}}
{{- range $tenant := .Values.tenants }}
{{- $flags := ($.Files.Get "flags.json" | fromJson).flags | default dict }}
{{- $own := $.Files.Get (printf "tenants/%s.json" $tenant) | default "{}" | fromJson }}
{{- range $key, $flag := $own.flags }}{{ $_ := set $flags $key $flag }}{{ end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: evaluates-flags
  namespace: flagd-{{ $tenant }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - name: test
      image: docker.io/curlimages/curl:8.16.0
      command:
        - sh
        - -ec
        - |
          # An edit takes some seconds to reach flagd.
          evaluate() {
            for _ in $(seq 30); do
              answer=$(curl -sS --fail-with-body --max-time 5 -H 'Content-Type: application/json' -d '{"context": {}}' \
                "http://flagd:8016/ofrep/v1/evaluate/flags$1" 2>&1) && echo "$answer" | grep -F -- "$2" && return
              sleep 1
            done
            echo "$answer"
            echo "the answer for flags$1 lacks $2"
            exit 1
          }
          evaluate "" '"flags"'
          while [ $# -gt 0 ]; do
            evaluate "/$1" "$2"
            shift 2
          done
        - test
        # Each flag that is on, and what its answer must hold. Only one with no rule is sure to give its default.
        {{- range $key, $flag := $flags }}
        {{- if and (kindIs "map" $flag) (eq (toString $flag.state) "ENABLED") $flag.defaultVariant }}
        - {{ urlquery $key | replace "+" "%20" | quote }}
        - {{ print "\"variant\":" (ternary (toJson $flag.defaultVariant) "" (empty $flag.targeting)) | replace "$" "$$" | toJson }}
        {{- end }}
        {{- end }}
      securityContext: {{- include "flagd.securityContext" $ | nindent 8 }}
      resources:
        requests: {cpu: 10m, memory: 16Mi}
        limits: {cpu: 500m, memory: 64Mi}
{{- end }}
