package testenv

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on so many cases, the same ones every time unless MCPCERT_TEST_SEED gives another seed.
// It sets flags, so the test must not be parallel.
func Property(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{
		"rapid.seed": cmp.Or(os.Getenv("MCPCERT_TEST_SEED"), "1"), "rapid.checks": strconv.Itoa(cases), "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Split cuts data at random places.
func Split(t *rapid.T, data []byte) (pieces [][]byte) {
	for len(data) > 0 {
		n := rapid.IntRange(1, len(data)).Draw(t, "piece")
		pieces, data = append(pieces, data[:n]), data[n:]
	}
	return pieces
}

// Chunks cuts data into pieces of a size that a fuzzer picks.
func Chunks(data []byte, size uint8) [][]byte { return slices.Collect(slices.Chunk(data, int(size)+1)) }
