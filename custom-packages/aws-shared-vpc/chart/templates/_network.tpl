{{- /* What the network account holds. A resource hands its ID to later ones through the environment. */}}
{{- define "network.resources" }}
{{- $config := "{kind: ClusterProviderConfig, name: aws-network}" }}
{{- /* A resource stays Ready when a change to it fails. */}}
{{- $ready := `[{type: MatchCondition, matchCondition: {type: Ready, status: "True"}}, {type: MatchCondition, matchCondition: {type: Synced, status: "True"}}]` }}
{{- $region := quote .Values.region }}
{{- $tags := dict "idpbuilder.dev/owner" .Values.owner | toJson -}}
- name: vpc
  readinessChecks: {{ $ready }}
  base:
    apiVersion: ec2.aws.m.upbound.io/v1beta1
    kind: VPC
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        region: {{ $region }}
        cidrBlock: {{ quote .Values.cidr }}
        # A private zone answers only in a VPC that has both.
        enableDnsSupport: true
        enableDnsHostnames: true
        tags: {{ $tags }}
  patches:
    - {type: ToEnvironmentFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: vpc}
    - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: status.vpc}
- name: zone
  readinessChecks: {{ $ready }}
  base:
    apiVersion: route53.aws.m.upbound.io/v1beta1
    kind: Zone
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        name: {{ quote .Values.domain }}
        vpc: [{vpcRegion: {{ $region }}}]
        forceDestroy: true # ExternalDNS leaves its records behind
        tags: {{ $tags }}
  patches:
    - {{ include "network.needs" (list "vpc" "vpc[0].vpcId") }}
    - {type: ToEnvironmentFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: zone}
    - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: status.hostedZone}
- name: role
  readinessChecks: {{ $ready }}
  base:
    apiVersion: iam.aws.m.upbound.io/v1beta1
    kind: Role
    metadata:
      annotations: {crossplane.io/external-name: {{ include "name" . }}}
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        assumeRolePolicy: {{ include "network.trust" . | fromYaml | toJson | quote }}
        tags: {{ $tags }}
  patches:
    - {type: ToEnvironmentFieldPath, fromFieldPath: status.atProvider.id, toFieldPath: role}
    - {type: ToCompositeFieldPath, fromFieldPath: status.atProvider.arn, toFieldPath: status.hostedZoneRole}
- name: role-policy
  readinessChecks: {{ $ready }}
  base:
    apiVersion: iam.aws.m.upbound.io/v1beta1
    kind: RolePolicy
    metadata:
      annotations: {crossplane.io/external-name: records}
    spec:
      providerConfigRef: {{ $config }}
  patches:
    - {{ include "network.needs" (list "role" "role") }}
    - type: FromEnvironmentFieldPath
      fromFieldPath: zone
      toFieldPath: spec.forProvider.policy
      policy: {fromFieldPath: Required}
      transforms:
        - type: string
          string: {type: Format, fmt: {{ include "network.policy" . | fromYaml | toJson | quote }}}
{{- range .Values.subnets }}
{{- $subnet := print "subnet-" .zone "-" (regexReplaceAll "[./]" .cidr "-") }}
- name: {{ $subnet }}
  readinessChecks: {{ $ready }}
  base:
    apiVersion: ec2.aws.m.upbound.io/v1beta1
    kind: Subnet
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        region: {{ $region }}
        availabilityZone: {{ print $.Values.region .zone | quote }}
        cidrBlock: {{ quote .cidr }}
        tags: {{ $tags }}
  patches:
    - {{ include "network.needs" (list "vpc" "vpcId") }}
    - {type: ToEnvironmentFieldPath, fromFieldPath: status.atProvider.arn, toFieldPath: {{ $subnet }}}
{{- end }}
{{- /* The edition of LocalStack that needs no account has no Resource Access Manager. */}}
{{- if not .Values.localstack }}
- name: share
  readinessChecks: {{ $ready }}
  base:
    apiVersion: ram.aws.m.upbound.io/v1beta1
    kind: ResourceShare
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        region: {{ $region }}
        name: {{ include "name" . }}
        allowExternalPrincipals: false
        tags: {{ $tags }}
  patches:
    - {type: ToEnvironmentFieldPath, fromFieldPath: status.atProvider.arn, toFieldPath: share}
- name: share-workload
  readinessChecks: {{ $ready }}
  base:
    apiVersion: ram.aws.m.upbound.io/v1beta1
    kind: PrincipalAssociation
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        region: {{ $region }}
        principal: {{ include "account.workload" . | quote }}
  patches:
    - {{ include "network.needs" (list "share" "resourceShareArn") }}
{{- range .Values.subnets }}
{{- $subnet := print "subnet-" .zone "-" (regexReplaceAll "[./]" .cidr "-") }}
- name: share-{{ $subnet }}
  readinessChecks: {{ $ready }}
  base:
    apiVersion: ram.aws.m.upbound.io/v1beta1
    kind: ResourceAssociation
    spec:
      providerConfigRef: {{ $config }}
      forProvider:
        region: {{ $region }}
  patches:
    - {{ include "network.needs" (list "share" "resourceShareArn") }}
    - {{ include "network.needs" (list $subnet "resourceArn") }}
{{- end }}
{{- end }}
{{- end }}

{{- /* A patch that holds a resource back until an ID is known. It takes that ID's name and the field for it. */}}
{{- define "network.needs" -}}
{type: FromEnvironmentFieldPath, fromFieldPath: {{ first . }}, toFieldPath: "spec.forProvider.{{ last . }}", policy: {fromFieldPath: Required}}
{{- end }}

{{- define "network.trust" }}
Version: "2012-10-17"
Statement:
  - Effect: Allow
    Action: sts:AssumeRole
    Principal: {AWS: "arn:{{ include "partition" . }}:iam::{{ include "account.workload" . }}:root"}
{{- end }}

{{- /* %[1]s is the zone's ID. */}}
{{- define "network.policy" }}
{{- $zones := printf "arn:%s:route53:::hostedzone/" (include "partition" .) }}
Version: "2012-10-17"
Statement:
  - Effect: Allow
    Action: route53:ChangeResourceRecordSets
    Resource: "{{ $zones }}%[1]s"
    Condition:
      ForAllValues:StringEquals:
        route53:ChangeResourceRecordSetsRecordTypes: [A, AAAA, CNAME, TXT]
  - {Effect: Allow, Action: "route53:ListResourceRecordSets", Resource: "{{ $zones }}%[1]s"}
  - {Effect: Allow, Action: "route53:ListHostedZones", Resource: "*"}
  - {Effect: Allow, Action: "route53:ListTagsForResources", Resource: "{{ $zones }}*"}
{{- end }}
