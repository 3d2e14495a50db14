version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - revive
  disable:
    - govet # .ci/lint runs go vet itself

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
