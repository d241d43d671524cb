# Valid objects. Each copy gets a name of its own in place of "seed".
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seed
  labels: {app: web, example.com/tier: front}
  annotations: {example.com/note: any text}
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
      - name: web
        image: nginx:1.27
        imagePullPolicy: IfNotPresent
        ports: [{name: http, containerPort: 80, protocol: TCP}]
        env:
        - {name: MODE, value: fast}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: KEY, valueFrom: {secretKeyRef: {name: web, key: key}}}
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
        readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 3}
        volumeMounts: [{name: config, mountPath: /etc/web, subPath: web}]
      volumes: [{name: config, configMap: {name: web, defaultMode: 420}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: seed}
spec:
  serviceName: db
  replicas: 1
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0, maxUnavailable: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}
  selector: {matchExpressions: [{key: app, operator: In, values: [db]}]}
  template:
    metadata: {labels: {app: db}}
    spec:
      securityContext: {runAsUser: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
      containers: [{name: db, image: postgres, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: seed}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata: {labels: {app: agent, tier: node}}
    spec:
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations: [{key: role, operator: Equal, value: edge, effect: NoSchedule}]
      containers:
      - name: agent
        image: agent
        ports: [{containerPort: 9100, hostPort: 9100}]
        securityContext: {privileged: true, capabilities: {add: [NET_ADMIN]}}
        volumeMounts: [{name: logs, mountPath: /logs, mountPropagation: Bidirectional}]
      volumes: [{name: logs, hostPath: {path: /var/log, type: Directory}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: seed}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
status: {replicas: 1}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: seed}
spec:
  replicas: 1
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: seed, finalizers: [example.com/keep]}
spec:
  restartPolicy: OnFailure
  hostname: one
  activeDeadlineSeconds: 100
  nodeSelector: {kubernetes.io/os: linux}
  hostAliases: [{ip: 10.1.2.3, hostnames: [db.local]}]
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 10, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: a}}}}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
  initContainers: [{name: proxy, image: proxy, restartPolicy: Always, startupProbe: {tcpSocket: {port: 80}}}]
  containers:
  - name: main
    image: main
    envFrom: [{prefix: APP_, configMapRef: {name: app}}]
    lifecycle: {preStop: {sleep: {seconds: 5}}}
  volumes:
  - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
  - {name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3600}}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 2
  backoffLimit: 1
  manualSelector: false
  suspend: false
  podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {containerName: run, operator: In, values: [2]}}]}
  template:
    metadata: {labels: {app: run}}
    spec: {restartPolicy: Never, containers: [{name: run, image: run, command: [sh, -c, "true"]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: seed}
spec:
  schedule: "*/5 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      ttlSecondsAfterFinished: 60
      template: {spec: {restartPolicy: OnFailure, containers: [{name: run, image: run}]}}
---
apiVersion: v1
kind: Service
metadata: {name: seed}
spec:
  type: ClusterIP
  selector: {app: web}
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP, appProtocol: dns}]
---
apiVersion: v1
kind: Service
metadata: {name: seed-lb}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerClass: example.com/lb
  loadBalancerSourceRanges: [10.0.0.0/8]
  ipFamilyPolicy: PreferDualStack
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: v1
kind: Service
metadata: {name: seed-node}
spec: {type: NodePort, externalIPs: [10.1.2.3], ports: [{port: 80, nodePort: 0}]}
---
apiVersion: v1
kind: Service
metadata: {name: seed-headless}
spec: {clusterIP: None, ipFamilies: [IPv4], selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: seed-alias}
spec: {type: ExternalName, externalName: db.example.com}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: seed
  ownerReferences: [{apiVersion: v1, kind: Pod, name: owner, uid: "1", controller: true}]
immutable: true
data: {app.properties: "a=b", mode: fast}
binaryData: {logo: aGVsbG8=}
---
apiVersion: v1
kind: Secret
metadata: {name: seed}
type: kubernetes.io/tls
data: {tls.crt: aGVsbG8=}
stringData: {tls.key: text}
---
apiVersion: v1
kind: Secret
metadata: {name: seed-registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Namespace
metadata: {name: seed, labels: {team: red}}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: seed}
automountServiceAccountToken: false
imagePullSecrets: [{name: registry}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: seed}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: standard
  volumeMode: Filesystem
  resources: {requests: {storage: 1Gi}}
  dataSource: {kind: PersistentVolumeClaim, name: other}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: seed}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Retain
  local: {path: /data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: seed}
spec: {limits: [{type: Container, min: {cpu: 10m}, max: {cpu: 2}, default: {cpu: 1}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: seed}
spec: {hard: {pods: 10, requests.cpu: 4}, scopes: [NotTerminating]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: seed}
subsets: [{addresses: [{ip: 10.1.2.3}], ports: [{port: 80}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: seed}
addressType: IPv4
endpoints: [{addresses: [10.1.2.3], hostname: one}]
ports: [{name: http, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: seed}
spec:
  ingressClassName: nginx
  tls: [{hosts: [web.example.com], secretName: web}]
  rules:
  - host: web.example.com
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: seed}
spec: {controller: example.com/ingress, parameters: {kind: Settings, name: a, scope: Namespace, namespace: a}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: seed}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{namespaceSelector: {}}], ports: [{port: 80, endPort: 90, protocol: TCP}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: seed}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, periodSeconds: 30}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: seed-v1}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  targetCPUUtilizationPercentage: 80
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: seed}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: seed}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:seed"}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: seed}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web}, {kind: Group, name: team}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: seed}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: web, namespace: web}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: seed}
provisioner: example.com/disk
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
parameters: {type: ssd}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: seed.example.com}
spec: {attachRequired: false, fsGroupPolicy: File, volumeLifecycleModes: [Persistent]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: seed}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: seed}
handler: runsc
overhead: {podFixed: {cpu: 100m}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: seed}
spec:
  matchingPrecedence: 9000
  priorityLevelConfiguration: {name: workload-low}
  rules:
  - subjects: [{kind: User, user: {name: nobody}}]
    nonResourceRules: [{nonResourceURLs: [/healthz], verbs: [get]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: seed}
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 5
  clientConfig: {service: {name: check, namespace: check, path: /check}}
  rules: [{apiGroups: [absent.example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]
  matchConditions: [{name: named, expression: has(object.metadata.name)}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: seed}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  variables: [{name: replicas, expression: object.spec.replicas}]
  validations: [{expression: variables.replicas < 5, reason: Invalid}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.seed.example.com}
spec:
  group: seed.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things, shortNames: [th]}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: self.size < 10, message: too large}]
            properties:
              size: {type: integer, default: 1, minimum: 1}
              names: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: '^[a-z]+$'}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: seed, labels: {app: db}}
spec:
  engine: postgres
  size: 1Gi
  replicas: 2
  maxReplicas: 3
  address: 10.1.2.3
  port: 5432
  backup: {every: 2h, url: "https://example.com/backups", since: "2026-01-02T03:04:05Z"}
  users: [{name: root, admin: true}, {name: app}]
  tags: [red, blue]
  ratio: 0.5
  settings: {mode: fast}
status: {replicas: 1}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: seed-cache}
spec: {engine: redis, size: 64Mi, replicas: 3, users: [{name: root, admin: true}]}
---
apiVersion: example.com/v1
kind: Bundle
metadata: {name: seed}
spec:
  values: {any: {thing: [1]}}
  loose: {a: b}
  objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: inner, labels: {a: b}}, data: {a: b}}]
status: {ready: true}
