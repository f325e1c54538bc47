NODE := internal/e2e/node
CONDA_PINS := internal/e2e/python/conda.txt
CHDB_VERSION := 26.7.3-stable.1
COMPOSE_VERSION := 5.5.1
ACTIONLINT_VERSION := 1.7.12

# Node and Python from conda-forge, once they are fetched, come before the system's.
WITH_CONDA := PATH="$(CURDIR)/.cache/conda/bin:$$PATH"

# SQLite is C turned into Go. Its memory is outside Go's heap, where the race detector sees nothing, and watching it
# all the same makes every test with a store several times slower.
UNWATCHED := -gcflags=modernc.org/libc/...=-race=false -gcflags=modernc.org/sqlite/lib=-race=false
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race $(UNWATCHED))
# These packages start few goroutines or none, or only drive built programs. Under the race detector they would take
# several times as long, and show nothing more.
GRADING := certify(/(grade|rules|suite|lint|tasks|report|review|generate|source.*|internal/.*))?
UNRACED := /($(GRADING)|internal/(e2e.*|bench.*|dist)|deploy|dashboards/grafana.*)$$
# This one runs both ways: its tests on public runs are built only without the race detector.
BOTH_WAYS := ./cmd/mcpcert
TEST_FLAGS := -count=1 -vet=off -timeout 20m

VERSION = $(shell git describe --tags --always --dirty --abbrev=12)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build dist test test-tools lint bench bench-scale bench-soak

build:
	CGO_ENABLED=0 go build -o mcpcert ./cmd/mcpcert

dist:
	CGO_ENABLED=0 go run ./internal/dist -version "$(VERSION)" $(PLATFORMS)

# The race detector needs a C compiler. The end-to-end tests build the program themselves, which Go's test cache
# cannot see, hence -count=1. Vetting is lint's job, and would read every dependency once more.
test: test-tools
	$(WITH_CONDA) CGO_ENABLED=0 go test $(TEST_FLAGS) $(BOTH_WAYS) $$(go list ./... | grep -E '$(UNRACED)')
	$(WITH_CONDA) go test $(RACE) $(TEST_FLAGS) $$(go list ./... | grep -vE '$(UNRACED)')

lint:
	CGO_ENABLED=0 golangci-lint run ./...

# BENCH holds flags, as in make bench BENCH='-cases json-1k -rounds 5'. BENCH=-h lists them.
bench:
	CGO_ENABLED=0 go run ./internal/bench compare $(BENCH)

bench-scale:
	CGO_ENABLED=0 go run ./internal/bench scale $(BENCH)

bench-soak:
	CGO_ENABLED=0 go run ./internal/bench soak $(BENCH)

# What cannot be fetched stops nothing here: the tests that need it skip and say so, or fail in CI.
test-tools: .cache/conda/.installed .cache/npm/.installed .cache/chdb/.$(CHDB_VERSION) \
		.cache/compose/.$(COMPOSE_VERSION) .cache/actionlint/.$(ACTIONLINT_VERSION) .cache/prometheus/.installed
	@if [ -d .cache/npm/node_modules ] && [ ! -L $(NODE)/node_modules ]; then \
		rm -rf $(NODE)/node_modules && ln -s ../../../.cache/npm/node_modules $(NODE)/node_modules; fi

.cache/conda/.installed: $(CONDA_PINS)
	-if command -v micromamba >/dev/null; then rm -rf .cache/conda && \
		micromamba create --yes --quiet --root-prefix "$(CURDIR)/.cache/mamba" --prefix "$(CURDIR)/.cache/conda" \
			--override-channels --channel conda-forge --file $< && touch $@; fi

.cache/npm/.installed: $(NODE)/package-lock.json $(NODE)/package.json $(NODE)/.npmrc | .cache/conda/.installed
	-export $(WITH_CONDA); if command -v npm >/dev/null; then \
		mkdir -p .cache/npm && cp $^ .cache/npm && cd .cache/npm && npm ci && touch .installed; fi

# chDB's library is ClickHouse's whole engine, and internal/testenv makes a server of it.
.cache/chdb/.$(CHDB_VERSION): | .cache/conda/.installed
	-export $(WITH_CONDA); if command -v npm >/dev/null; then \
		platform=$$(node -p 'process.platform + "-" + process.arch + (process.platform == "linux" ? "-gnu" : "")') && \
		rm -rf $(@D) && mkdir -p $(@D) && cd $(@D) && npm pack --silent @chdb/lib-$$platform@$(CHDB_VERSION) && \
		tar xzf *.tgz --strip-components=1 package/libchdb.so && rm *.tgz && touch $(@F); fi

.cache/compose/.$(COMPOSE_VERSION):
	-if command -v micromamba >/dev/null; then rm -rf $(@D) && \
		micromamba create --yes --quiet --root-prefix "$(CURDIR)/.cache/mamba" --prefix "$(CURDIR)/$(@D)" \
			--override-channels --channel conda-forge docker-compose=$(COMPOSE_VERSION) && touch $@; fi

# actionlint hands each script to ShellCheck.
.cache/actionlint/.$(ACTIONLINT_VERSION):
	-if command -v micromamba >/dev/null; then rm -rf $(@D) && \
		micromamba create --yes --quiet --root-prefix "$(CURDIR)/.cache/mamba" --prefix "$(CURDIR)/$(@D)" \
			--override-channels --channel conda-forge actionlint=$(ACTIONLINT_VERSION) shellcheck && touch $@; fi

# conda-forge's Prometheus has no promtool. Debian's is only unpacked, since installing it starts a service.
.cache/prometheus/.installed:
	-if command -v apt-get >/dev/null; then rm -rf $(@D) && mkdir -p $(@D) && cd $(@D) && \
		apt-get download -qq prometheus && (apt-get download -qq promtool 2>/dev/null || true) && \
		for package in *.deb; do dpkg-deb -x $$package . || exit; done && rm *.deb && touch $(@F); fi
