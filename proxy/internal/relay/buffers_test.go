package relay

import (
	"slices"
	"testing"
)

func TestOnlySoManyLongBodiesHaveAWideBuffer(t *testing.T) {
	for range 2 {
		var taken [][]byte
		bytes := 0
		for _, long := range append([]bool{false, false}, slices.Repeat([]bool{true}, mostWide+3)...) {
			buffer := takeBuffer(long)
			taken, bytes = append(taken, buffer), bytes+len(buffer)
		}
		if want := mostWide*wideSize + 5*bufferSize; bytes != want || len(taken[0])+len(taken[1]) != 2*bufferSize {
			t.Errorf("the buffers have %d bytes, want %d", bytes, want)
		}
		for _, buffer := range taken {
			returnBuffer(buffer)
		}
	}
}
