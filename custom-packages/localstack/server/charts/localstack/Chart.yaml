apiVersion: v2
name: localstack
description: One LocalStack pod, with no rights in the cluster
version: 0.1.0
