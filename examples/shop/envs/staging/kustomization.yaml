resources: [../base]
configMapGenerator:
  - name: settings
    literals: [ENVIRONMENT=staging, "CURRENCY=${values.currency}"]
