package unpack

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

type flusher interface {
	io.WriteCloser
	Flush() error
}

func TestDecodesWhatHasBeenFlushedWithoutWaitingForMore(t *testing.T) {
	for name, c := range map[string]struct {
		coding string
		pack   func(io.Writer) flusher
	}{
		"gzip":        {"GZIP", func(w io.Writer) flusher { return gzip.NewWriter(w) }},
		"deflate":     {"deflate", func(w io.Writer) flusher { return zlib.NewWriter(w) }},
		"raw deflate": {"deflate", func(w io.Writer) flusher { f, _ := flate.NewWriter(w, 5); return f }},
		"br":          {"br", func(w io.Writer) flusher { return brotli.NewWriter(w) }},
		"zstd":        {"zstd", func(w io.Writer) flusher { z, _ := zstd.NewWriter(w); return z }},
	} {
		t.Run(name, func(t *testing.T) {
			var packed, got bytes.Buffer
			packer, decoder := c.pack(&packed), New(c.coding, func(p []byte) { got.Write(p) })
			for _, event := range []string{"data: one\n\n", "data: two\n\n"} {
				_, err := io.WriteString(packer, event)
				if err = errors.Join(err, packer.Flush()); err != nil {
					t.Fatal(err)
				}
				if decoder.Write(packed.Next(packed.Len())); got.String() != event {
					t.Errorf("got %q, want %q", got.String(), event)
				}
				got.Reset()
			}
			err := packer.Close()
			decoder.Write(packed.Bytes())
			if err = errors.Join(err, decoder.Close()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestGivesUpOnABomb(t *testing.T) {
	var frame bytes.Buffer
	packer, _ := zstd.NewWriter(&frame)
	_, err := packer.Write(make([]byte, 1<<20))
	if err = errors.Join(err, packer.Close()); err != nil {
		t.Fatal(err)
	}
	decoded := 0
	decoder := New("zstd", func(p []byte) { decoded += len(p) })
	for range 4096 {
		decoder.Write(frame.Bytes())
	}
	if err := decoder.Close(); !errors.Is(err, errTooLarge) || decoded > 2*allowance {
		t.Errorf("decoded %d bytes of 4 GB, with error %v", decoded, err)
	}
}

func TestSaysWhatItCannotDecode(t *testing.T) {
	for _, coding := range []string{"gzip", "compress", "gzip, gzip, gzip"} {
		decoder := New(coding, func([]byte) {})
		if decoder.Write([]byte("this is not compressed")); decoder.Close() == nil {
			t.Errorf("%s: no error", coding)
		}
	}
}
