apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: aws-shared-vpc
spec:
  description: The platform's hosts in another AWS account's private hosted zone
  requires:
    - provider-aws
    - {name: localstack, when: "${values.localstack}"}
  values:
    localstack: true
    hostedZone: ""
    hostedZoneRole: ""
    target: ""
    owner: ${idp.name}.${idp.host}
    region: us-east-1
    networkAccount: ""
    workloadAccount: ""
    cidr: 10.0.0.0/16
    subnets:
      - {zone: a, cidr: 10.0.0.0/20}
      - {zone: b, cidr: 10.0.16.0/20}
  valuesSchema:
    $schema: http://json-schema.org/draft-07/schema # in which a format is checked
    definitions:
      account:
        pattern: ^([0-9]{12})?$
        errorMessage: aws-shared-vpc.networkAccount and workloadAccount must be account IDs of 12 digits
      cidr:
        type: string
        pattern: ^((25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])\.){3}(25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])/(1[6-9]|2[0-8])$
        errorMessage: each cidr of aws-shared-vpc must be an IPv4 range from /16 to /28, such as 10.0.0.0/20
    properties:
      hostedZone:
        pattern: ^[A-Z0-9]{0,32}$
        errorMessage: aws-shared-vpc.hostedZone must be a zone's ID, such as Z0123456789ABCDEFGHIJ, not its name or path
      hostedZoneRole:
        pattern: ^(arn:aws(-[a-z]+)*:iam::[0-9]{12}:role/([!-~]+/)?[\w+=,.@-]{1,64})?$
        errorMessage: aws-shared-vpc.hostedZoneRole must be the ARN of an IAM role, such as arn:aws:iam::111111111111:role/dns
      target:
        anyOf: [{const: ""}, {format: ipv4}, {format: ipv6}, {format: hostname, pattern: '\.[a-z]+$'}]
        errorMessage: aws-shared-vpc.target must be an IP address or a full host name
      owner:
        pattern: ^[\w.-]{1,128}$
        errorMessage: aws-shared-vpc.owner must be up to 128 letters, digits, dots, dashes and underscores
      region:
        pattern: ^[a-z]+(-[a-z]+)+-[0-9]+$
        errorMessage: aws-shared-vpc.region must be an AWS region, such as eu-west-1
      networkAccount: {$ref: "#/definitions/account"}
      workloadAccount: {$ref: "#/definitions/account"}
      cidr: {$ref: "#/definitions/cidr"}
      subnets:
        minItems: 1
        uniqueItems: true
        items:
          type: object
          required: [zone, cidr]
          additionalProperties: false
          properties:
            zone: {type: string, pattern: "^[a-z]$"}
            cidr: {$ref: "#/definitions/cidr"}
        errorMessage: "aws-shared-vpc.subnets must be a list of different subnets, each like {zone: a, cidr: 10.0.0.0/20}"
    allOf:
      - if: {properties: {hostedZoneRole: {minLength: 1}}}
        then: {properties: {hostedZone: {minLength: 1}}}
        errorMessage: "aws-shared-vpc.hostedZoneRole is set without hostedZone: set that to the ID of the zone that the role may change"
      - if: {properties: {localstack: {const: false}}}
        then: {properties: {target: {minLength: 1}}}
        errorMessage: on real AWS, set aws-shared-vpc.target to the address at which the VPC reaches this platform's ingress
      - if: {properties: {localstack: {const: false}, hostedZone: {const: ""}}}
        then: {properties: {networkAccount: {minLength: 1}, workloadAccount: {minLength: 1}}}
        errorMessage: on real AWS, set aws-shared-vpc.hostedZone, or else networkAccount and workloadAccount to have a network made
      - if: {properties: {subnets: {const: [{zone: a, cidr: 10.0.0.0/20}, {zone: b, cidr: 10.0.16.0/20}]}}}
        then: {properties: {cidr: {pattern: '^10\.0\.0\.0/1[6-9]$'}}}
        errorMessage: "the default subnets are outside this aws-shared-vpc.cidr: set subnets too"
  patches:
    # Without this, Argo CD takes a SharedNetwork for healthy as soon as the object exists.
    - target: {package: argocd, kind: ConfigMap, name: argocd-cm}
      patch: |
        data:
          resource.customizations.health.platform.idpbuilder.dev_SharedNetwork: |
            local health = {status = "Progressing", message = "Waiting for Crossplane"}
            for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
              if condition.observedGeneration == obj.metadata.generation then
                if condition.type == "Synced" and condition.status == "False" then
                  return {status = "Degraded", message = condition.message}
                elseif condition.type == "Ready" then
                  health = {status = condition.status == "True" and "Healthy" or "Progressing", message = condition.message}
                end
              end
            end
            return health
  tests:
    - {file: tests/record.yaml, when: "${values.localstack}"}
