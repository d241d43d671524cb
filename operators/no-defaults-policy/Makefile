# See custom-packages/no-defaults-policy/README.md.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# Not ?=, so that only the command line picks the cluster.
CLUSTER := localdev
IDPBUILDER := ../../bin/idpbuilder

install = "$(IDPBUILDER)" create --name "$(CLUSTER)" -p ../../custom-packages/no-defaults-policy

.PHONY: test run deploy image

test:
	go test ./...

# Runs the operator on this machine, in place of its pod.
run: | $(IDPBUILDER)
	go build -o ../../bin/no-defaults-policy .
	$(install) --set no-defaults-policy.inCluster=false
	exec ../../bin/no-defaults-policy --name "$(CLUSTER)"

# Returns when a pod of the present code is ready.
deploy: | $(IDPBUILDER)
	$(install) --set no-defaults-policy.inCluster=true $(FLAGS)

# idpbuilder runs this, with IMAGE, ENGINE and ARCHITECTURE set. Compiling here keeps Go's cache.
image:
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && cp Dockerfile "$$dir" && \
	GOOS=linux GOARCH=$$ARCHITECTURE go build -buildvcs=false -ldflags='-s -w' -o "$$dir/operator" . && \
	chmod 555 "$$dir/operator" && "$$ENGINE" build --tag "$$IMAGE" "$$dir"

../../bin/idpbuilder:
	$(MAKE) -C ../.. build
