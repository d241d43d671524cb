# See custom-packages/no-defaults-policy/README.md.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# Not ?=, so that only the command line picks the cluster.
CLUSTER := localdev
IDPBUILDER := ../../bin/idpbuilder

install = "$(IDPBUILDER)" create --name "$(CLUSTER)" -p ../../custom-packages/no-defaults-policy

.PHONY: test run deploy

test:
	go test ./...

# Runs the operator on this machine, in place of its pod.
run: | $(IDPBUILDER)
	go build -o ../../bin/no-defaults-policy .
	$(install) --set no-defaults-policy.inCluster=false
	exec ../../bin/no-defaults-policy --name "$(CLUSTER)"

# Builds and pushes the image, and returns when a pod of it is ready.
deploy: | $(IDPBUILDER)
	digest=$$(go run ./push --idpbuilder "$(IDPBUILDER)" --name "$(CLUSTER)") && \
	$(install) --set no-defaults-policy.inCluster=true --set no-defaults-policy.digest=$$digest

../../bin/idpbuilder:
	$(MAKE) -C ../.. build
