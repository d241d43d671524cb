repoURL: git@git.example.com:shop/gitops.git
