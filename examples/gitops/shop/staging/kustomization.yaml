resources:
  - ../base
configMapGenerator:
  - name: pages
    files: [index.html]
