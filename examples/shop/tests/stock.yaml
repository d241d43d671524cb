apiVersion: batch/v1
kind: Job
metadata:
  name: shows-its-stock
  namespace: shop-staging
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: check
          image: shop-web
          command:
            - python3
            - -c
            - |
              from urllib.request import urlopen
              page = urlopen("http://web/", timeout=10).read().decode()
              assert "stock: 12," in page, page
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
