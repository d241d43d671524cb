image: docker.gitea.com/gitea
storage: 5Gi
httpNodePort: 32223
sshNodePort: 32222
