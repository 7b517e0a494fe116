export PATH := $(CURDIR)/bin:$(PATH)
# The same settings for every target let them share compiled packages.
export CGO_ENABLED ?= 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# VERSION is stamped into the binary. TESTS and TESTFLAGS narrow `make test`, and BENCHFLAGS `make bench`.
VERSION ?=
TESTS ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?=

.PHONY: build test demo bench lint clean

build:
	scripts/build bin/repair-verify $(VERSION)

test:
	scripts/need-packages test
	scripts/need-tools act actionlint
	scripts/with-engine go test -timeout 30m $(TESTFLAGS) $(TESTS)

demo: build
	scripts/need-packages demo
	scripts/with-engine scripts/demo bin/repair-verify

bench:
	scripts/need-packages demo
	scripts/with-engine sh -ec 'go run ./bench $(BENCHFLAGS); go test -p 1 -run NONE -bench "Reset|Restore" -benchtime 5x ./internal/snapshot ./internal/services'

lint:
	scripts/need-tools golangci-lint actionlint
	go vet ./...
	golangci-lint run ./...
	actionlint .github/workflows/*.yml examples/workflows/*.yml

clean:
	rm -rf bin dist
