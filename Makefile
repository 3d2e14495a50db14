.DEFAULT_GOAL := help
.PHONY: help build demo test e2e bench bench-backfill lint fmt generate ci clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-15s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build pollkeeper, worker, starter and fixture, stripped, into bin/
	go build -ldflags='-s -w' -o bin/ ./cmd/pollkeeper ./worker ./starter ./fixture

demo: ## Follow several fake jobs to their receipts
	go run ./cmd/pollkeeper demo

test: ## Run all tests
	go test ./...

e2e: ## Run the tests on a real Temporal server, past Go's test cache
	go test -count=1 ./e2e

bench: build ## Compare a worker's cost a poll with five other loops; ARGS=-h lists the flags
	go run ./bench/fleet $(ARGS)

bench-backfill: build ## Time a long backfill beside a plain Go loop
	go run ./bench/backfill

lint: ## Run gofmt, go vet, golangci-lint and workflowcheck
	.ci/lint

fmt: ## Format the Go files
	go fmt ./...

generate: ## Rewrite the generated files
	go generate ./...

ci: ## Run what CI runs
	.ci/run

clean: ## Remove bin/
	rm -rf bin
