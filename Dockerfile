# The command, for CI systems other than GitHub Actions:
#
#   docker run --rm -v /var/run/docker.sock:/var/run/docker.sock -v "$PWD:/repo:ro" IMAGE run --base main
ARG BUILD_IMAGE=golang:1.26
ARG BASE_IMAGE=alpine:3

FROM ${BUILD_IMAGE} AS build
ARG VERSION
ARG GOPROXY
# PREBUILT=dist takes the binary of scripts/release-build instead of compiling.
ARG PREBUILT
WORKDIR /source
COPY . .
RUN if [ -n "$PREBUILT" ]; then \
      install "$PREBUILT/repair-verify-linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" /repair-verify; \
    else \
      scripts/build /repair-verify "$VERSION"; \
    fi

FROM ${BASE_IMAGE}
# A mounted checkout belongs to another user, which git otherwise refuses.
RUN if command -v git; then :; \
    elif command -v apk; then apk add --no-cache git ca-certificates; \
    else apt-get update && apt-get install --yes --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists; \
    fi && git config --system safe.directory '*'
COPY --from=build /repair-verify /usr/local/bin/repair-verify
WORKDIR /repo
ENTRYPOINT ["repair-verify"]
