# The first module is the published one; the others hold what only tests, benchmarks
# and examples need.
MODULES := . test bench $(patsubst %/go.mod,%,$(wildcard examples/*/go.mod))
LINT_VERSION := v2.15.0
LINT := $(shell go env GOPATH)/bin/golangci-lint
# The race detector needs a C compiler.
RACE := $(if $(shell command -v $$(go env CC)),-race)
# It leaves out SQLite's translated C, where it would spend half of the tests' time. The driver must
# stay in: the linker may take its copy of sync.Map's generic code, and the detector then reports false races.
RACE += $(if $(RACE),-gcflags=modernc.org/sqlite/lib=-race=false -gcflags=modernc.org/libc/...=-race=false)
# Servers and temporary files go in memory, since a slow disk can cost a test its lease. That needs
# 4 GB there, and the right to run programs, which a container may lack.
IN_MEMORY = $(shell findmnt -bno AVAIL,OPTIONS /dev/shm 2>/dev/null | awk '$$1 > 4e9 && !/noexec/ {print "/dev/shm"; exit}')
ENGINE ?= sqlite
PACKAGES ?= ./...
FUZZTIME ?= 1m
SEEDS ?= 1000
FIRST ?= 1
# The subjects of the conformance suite that need a server.
SERVED := (postgres|mariadb|redis|river)

# The newest version of each direct requirement, leaving out this repository's own modules.
LATEST := '{{if not (or .Main .Replace .Indirect)}}{{.Path}}@latest{{end}}'

each = for module in $(MODULES); do (cd $$module && $(1)) || exit; done

.PHONY: run demo subscriptions quick test test-latest lint vet fuzz simulate chaos renew-compat bench bench-short bench-cluster

run:
	go run ./examples/quickstart

demo:
	go run -C examples/demo . $(ARGS)

# Its days are short, for the walk in its README.
subscriptions:
	cd examples/subscriptions && ADMIN_PASSWORD=secret INVOICES_CRON='0 * * * * *' go run . -trial 20s -time-to-pay 15s $(ARGS)

# It needs no server, and leaves out the race detector and the test that installs the module.
quick:
	go test -skip AnotherModule ./...
	cd test && go test ./simulate && go test ./conformance -skip '/^$(SERVED)$$|//^$(SERVED)$$'

# The packages that start servers take turns, since their tests run in real time.
test:
	@$(if $(RACE),,echo "SKIPPED: the race detector, because no C compiler is installed (on Debian: apt-get install gcc)";) \
	$(if $(IN_MEMORY),export TMPDIR=$${TMPDIR:-$(IN_MEMORY)};) \
	export SPRINGTIME_SKIPS=$$(mktemp); trap 'sort -u $$SPRINGTIME_SKIPS; rm $$SPRINGTIME_SKIPS' EXIT; \
	$(call each,go test $(RACE) -count=1 -timeout 20m $$([ $$module = test ] && echo -p 1) ./...)

# It works on a copy, so that the module files keep the oldest versions that will do.
# Raising the first module leaves the others' files out of date, hence -mod=mod.
test-latest:
	@copy=$$(mktemp -d); trap 'rm -rf $$copy' EXIT; cp -R . $$copy && cd $$copy && \
	$(call each,go get $$(go list -mod=mod -m -f $(LATEST) all) && go test -mod=mod $(RACE) -count=1 -timeout 20m $(PACKAGES) $(ARGS))

vet:
	@$(call each,go build -o /dev/null ./... && go vet ./...)

lint:
	@$(LINT) version 2>/dev/null | grep -qF $(LINT_VERSION:v%=%) || \
		go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	@$(call each,$(LINT) run --allow-parallel-runners ./...)

fuzz:
	@for package in times/cronexpr times/rrule times/zone times/duration times/instant declare/placeholder declare/tag; do \
		for target in $$(go test ./internal/$$package -list '^Fuzz' | grep '^Fuzz'); do \
			go test ./internal/$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
		done; done

simulate:
	cd test && go test ./simulate -run Seeds -count=1 -cpu 1 -timeout 0 -seeds $(SEEDS) -first $(FIRST) $(ARGS)

chaos:
	cd test && go run ./chaos -engine $(ENGINE) $(ARGS)

renew-compat:
	cd test && go run ./compat/renew

# With BASE=<commit> it has a column for that commit too.
bench:
	BASE=$(BASE) bench/run $(ARGS)

# It compares the working tree with BASE, or else with the last commit, in under three minutes.
bench-short:
	BASE=$(or $(BASE),HEAD) bench/run -short $(ARGS)

bench-cluster:
	cd test && go run ./clusterbench $(ARGS)
