package relay

import (
	"sync"
	"sync/atomic"
)

const (
	bufferSize = 64 << 10
	// A wide buffer passes a large body on in fewer writes, and so wakes its reader less often. Only so many bodies have
	// one at a time, since a slow reader holds it.
	wideSize = 256 << 10
	mostWide = 32
)

var (
	smallBuffers = sync.Pool{New: func() any { return new([bulky]byte) }}
	buffers      = sync.Pool{New: func() any { return new([bufferSize]byte) }}
	wideBuffers  = sync.Pool{New: func() any { return new([wideSize]byte) }}
	wideInUse    atomic.Int32
)

func takeBuffer(mayBeLong bool) []byte {
	if mayBeLong {
		if wideInUse.Add(1) <= mostWide {
			return wideBuffers.Get().(*[wideSize]byte)[:]
		}
		wideInUse.Add(-1)
	}
	return buffers.Get().(*[bufferSize]byte)[:]
}

func returnBuffer(buffer []byte) {
	if len(buffer) == wideSize {
		wideBuffers.Put((*[wideSize]byte)(buffer))
		wideInUse.Add(-1)
	} else {
		buffers.Put((*[bufferSize]byte)(buffer))
	}
}
