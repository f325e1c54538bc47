package relay

import "testing"

func TestOnlySoManyBuffersAreWideAtOnce(t *testing.T) {
	for range 2 {
		var taken [][]byte
		bytes := 0
		for range mostWide + 5 {
			buffer := takeBuffer()
			taken, bytes = append(taken, buffer), bytes+len(buffer)
		}
		if want := mostWide*wideSize + 5*bufferSize; bytes != want {
			t.Errorf("the buffers have %d bytes, want %d", bytes, want)
		}
		for _, buffer := range taken {
			returnBuffer(buffer)
		}
	}
}
