apiVersion: v2
name: flagd
description: One flagd for each tenant
version: 0.1.0
