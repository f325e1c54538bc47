package sqlite

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/s2"

	"github.com/mcpcert/mcpcert/telemetry"
)

// largeResult is the size from which a result has little to gain from its neighbours in a block.
const largeResult = 16 << 10

// largeResults are results that were compressed ahead of their bundles, each by itself.
type largeResults map[*telemetry.Call][]byte

func deflateLarge(batch *telemetry.Batch) largeResults {
	r := rooms.Get().(*room)
	defer rooms.Put(r)
	deflated := largeResults{}
	for i := range batch.Calls {
		if result := batch.Calls[i].Result.JSON; len(result) >= largeResult {
			deflated[&batch.Calls[i]] = slices.Clone(r.deflate(unsafe.Slice(unsafe.StringData(result), len(result))))
		}
	}
	return deflated
}

// deflate returns a block that lasts until the next call.
func (r *room) deflate(plain []byte) []byte {
	r.deflated = s2.Encode(r.deflated[:cap(r.deflated)], plain)
	return r.deflated
}

// deflateResults returns the results of a bundle as one block, as deflate does.
func (b *bundler) deflateResults(calls []keyed) ([]byte, error) {
	var parts [][]byte
	rest := &b.results
	rest.out = rest.out[:0]
	for _, call := range calls {
		if ready := b.large[call.Call]; ready == nil {
			rest.text(&call.Result.JSON)
		} else {
			parts = append(parts, s2.Encode(nil, binary.AppendUvarint(rest.out, uint64(len(call.Result.JSON)))), ready)
			rest.out = rest.out[:0]
		}
	}
	if parts == nil {
		return b.deflate(rest.out), nil
	}
	var err error
	b.deflated, err = s2.ConcatBlocks(b.deflated[:0], append(parts, s2.Encode(nil, rest.out))...)
	return b.deflated, err
}
