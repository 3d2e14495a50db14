.DEFAULT_GOAL := help
.PHONY: help fuzz soak race record-surface build dist record demo test test-postgres e2e chaos chaos-postgres bench bench-backfill lint fmt generate ci clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-15s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build pollkeeper, worker, starter and fixture, stripped, into bin/
	go build -ldflags='-s -w' -o bin/ ./cmd/pollkeeper ./worker ./starter ./fixture

dist: ## Build release archives and SHA256SUMS into dist/; PLATFORMS="linux/arm64 ..." chooses platforms
	scripts/dist $(PLATFORMS)

record: ## Save histories, checkpoints, stores and a state directory for the upgrade tests; FORMAT=v3 names the folder
	scripts/with-postgres go test -count=1 -parallel 16 -run '^TestRecord$$' ./e2e/upgrade -record=$(or $(FORMAT),$(error name the folder, as in FORMAT=v3)) $(if $(filter 1,$(OVERWRITE)),-overwrite)

record-surface: ## Save the API, flags and schemas that later releases must keep; FORMAT=v3 names the folder
	go test -count=1 -run '^TestRecord$$' ./e2e/compat -record=$(or $(FORMAT),$(error name the folder, as in FORMAT=v3))

demo: ## Follow several fake jobs to their receipts
	go run ./cmd/pollkeeper demo

test: ## Run the tests that need no Postgres
	go test ./...

test-postgres: ## Run all tests, with a throwaway Postgres
	scripts/with-postgres go test ./...

e2e: ## Run the tests on a real Temporal server, past Go's test cache
	go test -count=1 ./e2e

fuzz: ## Run each fuzz target in turn, for FUZZTIME (8s)
	@grep -rHo --include='*_fuzz_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime $(or $(FUZZTIME),8s) -fuzzminimizetime 20x -parallel 1 || exit; \
	done

soak: ## Run the property tests with fresh seeds, for SOAKTIME (10m)
	@scripts/soak $(or $(SOAKTIME),10m)

race: ## Run the race detector on the packages that do not link the Temporal server
	.ci/race

bench: build ## Compare a worker's cost a poll with five other loops; ARGS=-h lists the flags
	go run ./bench/fleet $(ARGS)

chaos: ## Kill and freeze workers and the server for 10 to 15 minutes, then check every promise (SEED=1)
	go run ./e2e/chaos -seed $(or $(SEED),1)

chaos-postgres: ## The same on Postgres, whose initdb must be on PATH
	go run ./e2e/chaos -seed $(or $(SEED),1) -postgres

bench-backfill: build ## Time a long backfill beside a plain Go loop, with no store and with each; it needs Postgres installed
	scripts/with-postgres go run ./bench/backfill $(ARGS)

lint: ## Run gofmt, go vet, golangci-lint and workflowcheck
	.ci/lint

fmt: ## Format the Go files
	go fmt ./...

generate: ## Rewrite the generated files
	go generate ./...

ci: ## Run what CI runs
	.ci/run

clean: ## Remove bin/ and dist/
	rm -rf bin dist
