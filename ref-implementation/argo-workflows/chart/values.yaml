controller: {image: "quay.io/argoproj/workflow-controller:v4.0.8"}
executor: {image: "quay.io/argoproj/argoexec:v4.0.8"}
server: {image: "quay.io/argoproj/argocli:v4.0.8"}
