helmGlobals: {chartHome: .}
helmCharts:
  - name: chart
    releaseName: inflated
    valuesInline: {colour: green}
