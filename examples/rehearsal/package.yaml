apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: rehearsal
spec:
  description: A chart in which one changed value breaks the upgrade, and not a fresh install
