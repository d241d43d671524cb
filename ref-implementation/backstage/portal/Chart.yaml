apiVersion: v2
name: backstage
version: 0.1.0
