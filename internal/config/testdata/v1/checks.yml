x-go: &go
  working-directory: api
  image: golang:1.24
dockerfile: ci/Dockerfile
timeout: 300
env: [A=top, B=top]
services: {cache: "redis:7"}
checks:
  web:
  lint: npm run lint
  type-check: {run: npx tsc, services: {}}
  api:
    <<: *go
    command: go test ./...
    paths: api/
    env: {B: 2}
  docs: {test: make html, kind: build}
