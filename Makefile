NODE := internal/e2e/node

.PHONY: build test lint

build:
	CGO_ENABLED=0 go build -o mcpcert ./cmd/mcpcert

# The race detector needs a C compiler. The end-to-end tests build the program themselves, which Go's test cache
# cannot see, hence -count=1.
test: $(NODE)/node_modules/.installed
	go test $(if $(filter 1,$(shell go env CGO_ENABLED)),-race) -count=1 ./...

lint:
	golangci-lint run ./...

# Without npm, the tests that need these packages skip and say so.
$(NODE)/node_modules/.installed: $(NODE)/package-lock.json
	if command -v npm >/dev/null; then cd $(NODE) && npm ci && touch node_modules/.installed; fi
