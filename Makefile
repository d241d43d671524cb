# One set of flags everywhere, so that the product, its tests and the testbed share a build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

BINARY := bin/idpbuilder
DEMO_FLAGS ?=
E2E_FLAGS ?=
BENCH_FLAGS ?=
BROWSER_FLAGS ?=
REFERENCE := $(notdir $(patsubst %/,%,$(wildcard ref-implementation/*/)))

# e2e runs the cluster tests whose names match $(1).
e2e = hack/with-engine --check && go test -tags e2e -count=1 -v -timeout 50m -exec $(CURDIR)/hack/with-engine -run '$(1)' $(E2E_FLAGS) ./hack/e2e

.PHONY: build install demo test lint embedded-resources check-generated release
.PHONY: e2e e2e-team e2e-faults e2e-aws e2e-portal e2e-browser e2e-clusters e2e-images e2e-packages e2e-repositories
.PHONY: e2e-snapshots soak smoke bench

build:
	go build -o $(BINARY) ./cmd/idpbuilder

install:
	go install ./cmd/idpbuilder

demo: build
	hack/with-engine --check $(REFERENCE)
	hack/with-engine $(BINARY) create --package-dir examples/hello $(DEMO_FLAGS)

test:
	hack/test

.PHONY: test-page
test-page:
	go test -vet=off -count=1 -tags browser ./pkg/internal/render/diff/format

e2e: build
	$(call e2e,^TestPlatform)

e2e-team: build
	$(call e2e,^TestTeam)

e2e-faults: build
	$(call e2e,^TestFaults)

e2e-aws: build
	$(call e2e,^TestAWS)

e2e-portal: build
	$(call e2e,^TestPortal)

e2e-browser: build
	hack/browser/install
	hack/with-engine --check $(REFERENCE) provider-aws localstack aws-cli
	hack/with-engine hack/browser/run $(BROWSER_FLAGS)

# Earlier releases, for the tests of an upgrade: the first that wrote a record, and the latest.
bin/idpbuilder-format-1: COMMIT := d5ba5637e85855302fcadda226784f076fe39ac0
bin/idpbuilder-60b084f: COMMIT := 60b084f
bin/idpbuilder-format-1 bin/idpbuilder-60b084f:
	mkdir -p $@.source
	git archive $(COMMIT) | tar -x -C $@.source
	go -C $@.source build -buildvcs=false -o $(CURDIR)/$@ ./cmd/idpbuilder
	rm -r $@.source

e2e-clusters: build bin/idpbuilder-format-1 bin/idpbuilder-60b084f
	$(call e2e,^TestClusters)

e2e-images: build
	$(call e2e,^TestImages)

e2e-packages: build
	$(call e2e,^TestPackages)

e2e-repositories: build
	$(call e2e,^TestRepository)

e2e-snapshots: build
	$(call e2e,^TestSnapshots)

soak: build
	$(call e2e,^TestSoak)

smoke: build
	$(call e2e,^TestSmoke)

bench: build
	go build -o bin/bench ./hack/bench
	hack/with-engine --check python $(REFERENCE)
	hack/with-engine bin/bench -argocd "$$(go list -m -f '{{.Dir}}' github.com/argoproj/argo-cd/v3)" $(BENCH_FLAGS)

lint:
	hack/lint

embedded-resources:
	go run ./hack/generate
	go run ./cmd/idpbuilder package schema >docs/package.schema.json
	go run ./cmd/idpbuilder reference docs/commands.md

check-generated:
	go run ./hack/generate -check
	go run ./cmd/idpbuilder package schema | diff docs/package.schema.json -
	go run ./cmd/idpbuilder reference --check docs/commands.md
	go mod tidy -diff

release:
	goreleaser release --snapshot --clean
