apiVersion: v2
name: ingress
description: Traefik under the names of ingress-nginx
version: 1.0.0
appVersion: v3.7.13
