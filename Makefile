.PHONY: build provider dist demo test test-all bench lint clean

## build: a static bin/liftoff
# Without a .git folder here, go would record the commit of any repository above.
BUILDVCS = $(if $(wildcard .git/HEAD),auto,false)
build:
	bash scripts/build.sh -buildvcs=$(BUILDVCS) -o bin/liftoff

## provider: the Terraform and OpenTofu provider, laid out as a filesystem mirror
MIRROR ?= dist/providers
PROVIDER_VERSION ?= 0.1.0
provider:
	mkdir -p "$(MIRROR)" && mirror=$$(CDPATH='' cd "$(MIRROR)" && pwd) && cd cmd/terraform-provider-liftoff && \
	CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o "$$mirror/liftoff.invalid/liftoff/liftoff/$(PROVIDER_VERSION)/$$(go env GOOS)_$$(go env GOARCH)/" .

## dist: binaries, packages, the provider, the CDK construct and their checksums, the same for the same commit
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
PROVIDER_PLATFORMS ?= $(PLATFORMS)
dist:
	@bash scripts/dist.sh "$(PLATFORMS)" "$(PROVIDER_PLATFORMS)"

## demo: one stack that completes and one that fails, with no root and no AWS account
demo:
	@go run ./scripts/demo

## test: the quick tier, which is units, transcripts, recorded evidence and a dozen real boots
test:
	@bash scripts/test.sh quick $(TESTFLAGS)

## test-all: every test, on every image, and the release builds
test-all:
	@bash scripts/test.sh all $(TESTFLAGS)

## bench: each goal of speed and memory beside its peer or floor; needs root
bench:
	@bash scripts/bench.sh

## lint: golangci-lint, go vet for every supported system, shellcheck, and eslint and tsc for cdk/
lint:
	@bash scripts/lint.sh

clean:
	rm -rf bin dist
