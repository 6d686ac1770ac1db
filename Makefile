.DEFAULT_GOAL := help

# What the tests run. Each name is a row in scripts/need.
TEST_PROGRAMS := cc postgres redis pgbouncer promtool nginx curl jq $(if $(ALL),chromium npm)

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME  ?= 30s
CORES      = $(shell getconf _NPROCESSORS_ONLN)
# A first build takes a third less time so. Inlining go-redis's thousands of promoted methods is the largest part of that.
BUILD      = CGO_ENABLED=0 GOGC=400 go build -trimpath -gcflags=all=-dwarf=false -gcflags='github.com/redis/go-redis/v9=-dwarf=false -l' -ldflags '-s -w -X main.version=$(VERSION)'

# The version is part of the linter's path, so changing it here installs it again.
GOLANGCI := .tools/v2.15.0/golangci-lint

SPEC_DIR ?= docs/swagger
SPEC_PACKAGES := internal/httpapi,internal/desk,internal/query,internal/workspace,internal/operate,internal/replicator,internal/audit,internal/auth,internal/webhook,internal/importer,internal/retention,internal/report

CONSOLE := internal/console
CONSOLE_TOOLS := $(CONSOLE)/node_modules/.package-lock.json
# openapi-typescript needs an older TypeScript than the console's, so it is run from the example that pins it.
CLIENT := examples/clients/typescript
CLIENT_TOOLS := $(CLIENT)/node_modules/.package-lock.json

.PHONY: help demo lint-console bench run build test lint format generate check-generated fuzz dist clean go

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Serve on a private Postgres and Redis; flags go in ARGS
	@[ -n "$$DATABASE_URL" ] || scripts/need postgres
	@exec bin/allot $(ARGS)

demo: go ## Serve a throwaway desk with simulated traffic; flags go in ARGS
	@scripts/need postgres
	@go build -o bin/demo ./tests/demo
	@exec bin/demo $(ARGS)

build: go ## Build bin/allot
	$(BUILD) -o bin/allot ./cmd/api

# -count=1, as the test cache can't see that a test builds and runs cmd/api.
# Each package runs its own stores and nodes, and some hold them to time limits, so with the race detector it gets two cores. Vetting is left to lint.
test: go $(if $(ALL),$(CONSOLE_TOOLS)) ## Test on real stores; ALL=1 adds the race detector, browsers, generated clients and the benchmark's own tests
	@scripts/need $(TEST_PROGRAMS)
	$(if $(ALL),CGO_ENABLED=1) go test $(if $(ALL),-race -p $$(( ($(CORES) + 1) / 2 )),-short -p $$(( 2 * $(CORES) ))) -count=1 -vet=off -timeout 30m ./...

lint: $(GOLANGCI) lint-console ## Check style, formatting and the import rules
	go vet ./...
	$(GOLANGCI) run

lint-console: $(CONSOLE_TOOLS) $(CONSOLE)/spec.d.ts ## Check the console's types, style and vendored libraries
	cd $(CONSOLE) && npm run --silent lint

format: $(GOLANGCI) $(CONSOLE_TOOLS) ## Format the code
	$(GOLANGCI) fmt
	cd $(CONSOLE) && npm run --silent format

generate: go ## Write the spec, as Swagger 2.0 and OpenAPI 3, from the annotations
	go tool swag init --quiet -g doc.go -d $(SPEC_PACKAGES) --md internal/httpapi --parseInternal --parseDependency=false --requiredByDefault -o .tools/swag --outputTypes json
	@mkdir -p $(SPEC_DIR)
	go run ./cmd/spec $(SPEC_DIR) <.tools/swag/swagger.json

check-generated: ## Fail if the spec has drifted from the annotations
	@$(MAKE) --no-print-directory generate SPEC_DIR=.tools/spec
	@diff -ru -x '*.go' $(SPEC_DIR) .tools/spec || { echo 'The spec has drifted: run make generate.' >&2; exit 1; }

bench: go ## Measure Allot beside its baselines; flags go in ARGS
	@scripts/need postgres redis
	go run ./tests/load bench $(ARGS)

# Left to itself, the fuzzer spends up to a minute on shrinking each input that reaches new code.
fuzz: go ## Run each fuzz target for FUZZTIME
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' cmd internal tests); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\).*/\1/p' $$file); do \
			echo "$$target in $$file"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x ./$$(dirname $$file); \
		done; \
	done

dist: go ## Build an archive for each of PLATFORMS in dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=allot-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/allot ./cmd/api; \
		cp -R LICENSE README.md docs dist/$$name/; \
		tar -C dist --exclude='*.go' -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
		echo dist/$$name.tar.gz; \
	done

clean: ## Delete what was built; local mode's data stays
	rm -rf bin dist .tools $(CONSOLE)/node_modules $(CONSOLE)/spec.d.ts $(CLIENT)/node_modules

go:
	@command -v go >/dev/null || { echo 'Allot is built with Go: install it from https://go.dev/dl/ and put it on PATH.' >&2; exit 1; }

$(GOLANGCI): | go
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(notdir $(@D))

$(CONSOLE)/spec.d.ts: docs/swagger/openapi.json $(CLIENT_TOOLS)
	$(CLIENT)/node_modules/.bin/openapi-typescript $< -o $@

%/node_modules/.package-lock.json: %/package-lock.json
	@scripts/need npm
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
