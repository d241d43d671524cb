apiVersion: v2
name: no-defaults-policy
version: 0.1.0
