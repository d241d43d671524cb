apiVersion: v2
name: gitea
description: One rootless Gitea with SQLite, under the names of Gitea's own chart
version: 1.0.0
appVersion: 1.25.5
