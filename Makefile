export PATH := $(CURDIR)/bin:$(PATH)
# One setting for every target lets them share compiled packages.
export CGO_ENABLED ?= 0

# VERSION is stamped into the binary. TESTS and TESTFLAGS narrow `make test`.
VERSION ?=
TESTS ?= ./...
TESTFLAGS ?=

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

bench: build
	scripts/need-packages demo
	scripts/with-engine go run ./bench

lint:
	scripts/need-tools golangci-lint actionlint
	go vet ./...
	golangci-lint run ./...
	actionlint .github/workflows/*.yml examples/workflows/*.yml

clean:
	rm -rf bin dist
