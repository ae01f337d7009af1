.PHONY: build demo test lint clean

## build: a static bin/liftoff
build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/liftoff ./cmd/liftoff

## demo: one stack that completes and one that fails, with no root and no AWS account
demo:
	@go run ./internal/demo

## test: everything that this machine can run; TESTFLAGS=-short leaves out real boots
test:
	@bash scripts/test.sh $(TESTFLAGS)

## lint: golangci-lint, go vet for every supported system, and shellcheck
lint:
	@bash scripts/lint.sh

clean:
	rm -rf bin dist
