resources: [../base]
configMapGenerator:
  - name: settings
    literals: [ENVIRONMENT=production, "CURRENCY=${values.currency}"]
replicas:
  - {name: web, count: 2}
