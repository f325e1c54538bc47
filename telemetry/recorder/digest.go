package recorder

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"

	"go.opentelemetry.io/otel/trace"
)

// digest hashes parts so that no other parts give the same. The first says what the hash is for.
func digest(parts ...string) [sha256.Size]byte {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return sha256.Sum256(text)
}

func shortDigest(parts ...string) string {
	sum := digest(parts...)
	return hex.EncodeToString(sum[:8])
}

func spanOf(parts ...string) trace.SpanID {
	sum := digest(parts...)
	return trace.SpanID(sum[:])
}

// traceOf is the trace of a run whose calls bring none. Every process comes to the same.
func traceOf(run string) trace.TraceID {
	sum := digest("trace", run)
	return trace.TraceID(sum[:])
}

func newSpanID() (id trace.SpanID) {
	binary.BigEndian.PutUint64(id[:], max(rand.Uint64(), 1))
	return id
}
