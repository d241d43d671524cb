apiVersion: backstage.io/v1alpha1
kind: Group
metadata:
  name: admins
  description: They run the platform
spec: {type: team, children: []}
---
apiVersion: backstage.io/v1alpha1
kind: Group
metadata:
  name: developers
  description: They run services on it
spec: {type: team, children: []}
