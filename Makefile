export PATH := $(CURDIR)/bin:$(PATH)
# The same settings for every target let them share compiled packages.
export CGO_ENABLED ?= 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# VERSION is stamped into the binary. TESTS and TESTFLAGS narrow `make test`, and BENCHFLAGS `make bench`.
VERSION ?=
TESTS ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?=

# Tests that are asked for by name or package all run.
SLOW = $(if $(TESTFLAGS)$(filter-out ./...,$(TESTS)),,$(shell grep '^^' scripts/slow-tests.txt | paste -sd '|'))

.PHONY: build agents test test-all demo bench lint clean

build:
	scripts/build bin/repair-verify $(VERSION)

# A Mac, or an engine of another architecture, needs these beside the command.
agents:
	for arch in amd64 arm64; do \
	  GOOS=linux GOARCH=$$arch scripts/build bin/repair-verify-agent-linux-$$arch "$(VERSION)" repair-verify-agent || exit; \
	done

test-all: SLOW =
test test-all:
	scripts/need-packages test
	scripts/need-tools act actionlint $(if $(SLOW),,gradle)
	scripts/with-engine go test -vet=off -timeout 60m -skip '$(SLOW)' $(TESTFLAGS) $(TESTS)

demo: build
	scripts/need-packages demo
	scripts/with-engine scripts/demo bin/repair-verify

bench:
	scripts/need-packages test
	scripts/with-engine go run ./bench $(BENCHFLAGS)
	$(if $(BENCHFLAGS),,scripts/with-engine go test -p 1 -run NONE -bench 'Reset|Restore|Worktree|NothingToRepair' -benchtime 5x \
	  ./internal/trial/snapshot ./internal/trial/services ./internal/subject ./internal/action)

lint:
	scripts/need-tools golangci-lint actionlint
	go vet ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/repair-verify
	golangci-lint run ./...
	actionlint .github/workflows/*.yml examples/workflows/*.yml

clean:
	rm -rf bin dist
