VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' provider/version.go)
PLUGIN := bin/pulumi-resource-minikube$(shell go env GOEXE)
# The tag adds the kvm2 driver, which then loads libvirt when it is used.
GOTAGS := -tags libvirt_dlopen

.PHONY: build install schema demo demo-down

build:
	go build $(GOTAGS) -ldflags='-s -w' -o $(PLUGIN) ./provider/cmd/pulumi-resource-minikube

install: build
	pulumi plugin install resource minikube $(VERSION) --file $(PLUGIN) --reinstall

schema:
	go run ./provider/internal/gen/args
	go run ./provider/internal/gen/schema

demo: build
	scripts/with-docker kubernetes scripts/demo up

demo-down: build
	scripts/with-docker kubernetes scripts/demo down
