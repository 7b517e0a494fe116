# Policies in this folder were valid under version 1, and must always open. Add files; never edit one.
version: 1
test: npm test
kind: test
paths: ["web/**"]
working-directory: web
image: node:22
package-manager: pnpm
install: make deps
setup: npm run migrate
env: {TZ: UTC}
allow-hosts: [downloads.example.com, "*.cdn.example.com"]
allow-install-code: [pnpmfile]
skip-scripts: [puppeteer]
junit: [reports/*.xml]
test-files: ["qa/**"]
excuse: ["fetches the feed, twice"]
accept: [no-canary]
generated: ["gen/**"]
artifacts: ["coverage/**"]
timeout: 15m
memory: 2GiB
pids: 1024
disk: 20GiB
protect: ["deploy/**"]
allow: [CODEOWNERS]
require-red: false
repeat: 3
runtime: runsc
applies-to:
  authors: ["fixer[bot]"]
  labels: [ci repair]
  branches: ["repair/**"]
registries:
  - ecosystem: npm
    url: https://packages.example.com/npm
    token-env: NPM_TOKEN
    username: ci
    scopes: ["@acme"]
    name: acme
services:
  db:
    image: postgres:16
    env: {POSTGRES_PASSWORD: test}
    command: [postgres, -c, fsync=off]
    data: /var/lib/postgresql/data
    ready: pg_isready
    seed: psql -U postgres -f /seed/db/fixture.sql
    files: [db/fixture.sql]
