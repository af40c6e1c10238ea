VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' provider/version.go)
PLUGIN := bin/pulumi-resource-minikube$(shell go env GOEXE)
ARCHIVE := dist/pulumi-resource-minikube-v$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH).tar.gz
GENERATED := provider/resources/cluster/args.go provider/internal/inputs/options/names.go provider/resources/cluster/example.md provider/usage/generated schema.json docs/_index.md docs/reference.md sdk
SCRIPTS := .ci/run scripts/* tests/lab/lab tests/lab/*.sh tests/lab/in-trixie tests/lab/lab-runc tests/lab/node/guard tests/lab/postgres/entrypoint tests/lab/vm/*.sh tests/lab/vm/*/*.sh

# The release whose CRDs the tests install.
GATEWAY_API := sigs.k8s.io/gateway-api@v1.5.1

# The examples are installed outside the checkout, as a user's projects are.
export EXAMPLES ?= $(HOME)/.cache/pulumi-minikube/examples
# The linter's cache holds the paths of the checkout that filled it, and rules that go by path then miss in another one.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.build/lint-cache
# For the suites on real clusters: RUN narrows one to the tests whose name goes on so.
RUN ?=
TESTFLAGS ?=
# In the lab, the suites run as an ordinary user.
LAB_AS_USER ?= yes
suite = cd tests && LAB_AS_USER=$(LAB_AS_USER) ../scripts/with-docker "$(2)" ../.build/e2e.test -test.v -test.timeout 0 -test.run '^$(1)$(RUN)' $(TESTFLAGS)

.PHONY: build install schema sdks packages dist cross demo demo-down examples lint check-generated \
	test race selftest .build/selftest suites e2e e2e-long e2e-desktop e2e-container e2e-recipe e2e-nodes faults bench fixture
.NOTPARALLEL:

# libvirt_dlopen adds the kvm2 driver, which loads libvirt only when it is used. disable_grpc_modules leaves out gRPC's
# xDS and Envoy's API, 18 MB that minikube's downloader links through Google Cloud Storage's client and never uses.
build:
	go build -tags libvirt_dlopen,disable_grpc_modules -ldflags='-s -w $(GO_LDFLAGS)' -o $(PLUGIN) ./provider/cmd/pulumi-resource-minikube

install: build
	pulumi plugin install resource minikube $(VERSION) --file $(PLUGIN) --reinstall

schema:
	go run ./provider/internal/gen/args
	go run -ldflags='$(GO_LDFLAGS)' ./provider/internal/gen/schema

sdks:
	go run ./provider/internal/gen/sdks
	cd sdk/go && go mod tidy

packages:
	scripts/package-sdks

dist: build packages
	tar -czf $(ARCHIVE) LICENSE README.md -C bin $(notdir $(PLUGIN))

# Compiles every release target. It takes minutes for each, so CI leaves it out.
cross:
	for target in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} \
			go build -tags disable_grpc_modules -ldflags='-s -w' -o .build/cross/$$target/ \
			./provider/cmd/pulumi-resource-minikube || exit; \
	done

demo: build
	scripts/with-docker kubernetes scripts/demo up

demo-down: build
	scripts/with-docker kubernetes scripts/demo down

examples: dist
	scripts/prepare-examples "$(EXAMPLES)"

check-generated:
	scripts/check-generated $(GENERATED)

lint: check-generated examples
	go vet ./...
	golangci-lint run
	shellcheck $(SCRIPTS)
	shellcheck --shell=bash --exclude=SC2016 $$(git ls-files "provider/*.sh")
	ruff check --line-length 120 --target-version py315 examples tests
	actionlint .github/workflows/*.yml examples/ci/*.yml
	goreleaser check
	git ls-files -z '*.md' | xargs -0 lychee --offline --include-fragments --no-progress
	scripts/lint-examples "$(EXAMPLES)"

test:
	go test ./...

# It compiles every dependency a second time, which takes ten minutes on two cores.
race:
	go test -race ./...

# DRIVER and RUNTIME are minikube's own choice unless they are given.
selftest: build .build/selftest
	LAB_AS_USER=$(LAB_AS_USER) DRIVER="$(DRIVER)" scripts/with-docker "" .build/selftest -driver="$(DRIVER)" -runtime="$(RUNTIME)"

.build/selftest:
	go build -ldflags='-s -w' -o $@ ./tests/selftest

suites: build .build/selftest
	CGO_ENABLED=0 GOOS=linux go build -ldflags='-s -w' -o .build/ ./tests/backend
	go mod download $(GATEWAY_API)
	rm -rf .build/gateway-api && mkdir .build/gateway-api
	install -m 644 "$$(go env GOMODCACHE)"/$(GATEWAY_API)/config/crd/standard/* .build/gateway-api
	go test -c -tags e2e -o .build/e2e.test ./tests

e2e: suites examples
	$(call suite,TestE2E,all)

e2e-long: suites examples
	go build -ldflags='-s -w' -o .build/ k8s.io/minikube/cmd/auto-pause
	$(call suite,TestLong,all browser nodejs default)

# These two run in imitations of users' machines, which only the lab has.
e2e-desktop: export LAB_SHAPE := desktop
e2e-desktop: suites examples
	$(call suite,Test(E2ECore|Shape),all)

e2e-container: suites
	export LAB_SHAPE=devcontainer && $(call suite,Test(Shape|Container),all)
	export LAB_SHAPE=gitlab && $(call suite,Test(Shape|GitLab),all)

e2e-recipe: suites
	$(call suite,TestRecipe,all)

# The lab's guest has no network, so `make suites examples` must have run on its host.
e2e-nodes: $(if $(LAB_GUEST),,suites examples)
	$(call suite,TestNodes,all)

# It signals the lab's daemon and mounts a small disk, which takes root.
faults: LAB_AS_USER :=
faults: suites
	$(call suite,TestFaults,kubernetes baseline)

bench: suites examples
	$(call suite,TestBench,kubernetes baseline postgres nodejs kind)

# Once for each release: saves a real stack's state and profile, for later releases to open.
fixture: export FIXTURE ?= $(CURDIR)/provider/testdata/stored/v$(VERSION)
fixture: LAB_AS_USER :=
fixture: suites
	$(call suite,TestRecordFixture,)
