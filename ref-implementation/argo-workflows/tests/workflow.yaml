# A workflow runs where developers' do, and its second step gets the output of its first.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: idpbuilder-test, namespace: workflows}
spec:
  entrypoint: main
  templates:
    - name: main
      steps:
        - - {name: add, template: shell, arguments: {parameters: [{name: line, value: "expr 40 + 2"}]}}
        - - name: check
            template: shell
            arguments: {parameters: [{name: line, value: "test {{steps.add.outputs.result}} = 42"}]}
    - name: shell
      inputs: {parameters: [{name: line}]}
      container:
        image: docker.io/library/busybox:1.37.0
        command: [sh, -c, "{{inputs.parameters.line}}"]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: idpbuilder-test, namespace: workflows}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: idpbuilder-test, namespace: workflows}
rules:
  - {apiGroups: [argoproj.io], resources: [workflows], resourceNames: [idpbuilder-test], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: idpbuilder-test, namespace: workflows}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: idpbuilder-test}
subjects:
  - {kind: ServiceAccount, name: idpbuilder-test, namespace: workflows}
---
apiVersion: batch/v1
kind: Job
metadata: {name: runs-a-workflow, namespace: workflows}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: idpbuilder-test
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: test
          image: docker.io/curlimages/curl:8.16.0
          command:
            - sh
            - -ec
            - |
              account=/var/run/secrets/kubernetes.io/serviceaccount
              api() { curl -sS --max-time 10 --cacert $account/ca.crt --oauth2-bearer "$(cat $account/token)" "$@"; }
              for _ in $(seq 240); do
                answer=$(api https://kubernetes.default.svc/apis/argoproj.io/v1alpha1/namespaces/workflows/workflows/idpbuilder-test) || true
                echo "$answer" | grep -q '"workflows.argoproj.io/phase": *"Succeeded"' && exit
                echo "$answer" | grep -qE '/phase": *"(Failed|Error)"' && break
                sleep 1
              done
              echo "$answer"
              echo "the workflow has not succeeded"
              exit 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
