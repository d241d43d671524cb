controller: {image: "quay.io/argoproj/workflow-controller:v4.0.8"}
executor: {image: "quay.io/argoproj/argoexec:v4.0.8"}
server: {image: "quay.io/argoproj/argocli:v4.0.8"}
# It is used for its curl, since the node has it already.
wait: {image: "docker.gitea.com/gitea:1.25.5-rootless"}
