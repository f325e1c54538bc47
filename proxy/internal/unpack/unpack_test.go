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

	"github.com/mcpcert/mcpcert/internal/testenv"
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

func gzipped(text string) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(packer, text)
	_ = packer.Close()
	return packed.Bytes()
}

func TestDecodesEachGzipMemberAsItEnds(t *testing.T) {
	var got bytes.Buffer
	decoder := New("gzip", func(p []byte) { got.Write(p) })
	for _, event := range []string{"data: one\n\n", "", "data: two\n\n"} {
		if decoder.Write(gzipped(event)); got.String() != event {
			t.Errorf("got %q, want %q", got.String(), event)
		}
		got.Reset()
	}
	if err := decoder.Close(); err != nil {
		t.Error(err)
	}
}

func TestAFaultIsAnError(t *testing.T) {
	decoder := New("gzip", func([]byte) { panic("out of range") })
	if decoder.Write(gzipped("x")); !errors.Is(decoder.Close(), errFault) {
		t.Errorf("got %v", decoder.Close())
	}
}

func decoded(coding string, pieces ...[]byte) ([]byte, error) {
	var got []byte
	decoder := New(coding, func(p []byte) { got = append(got, p...) })
	for _, piece := range pieces {
		decoder.Write(piece)
	}
	err := decoder.Close()
	return got, err
}

func FuzzDecoder(f *testing.F) {
	codings := []string{"gzip", "gzip, gzip", "deflate", "br", "zstd"}
	for i, seed := range []string{
		string(gzipped("a")), string(gzipped(string(gzipped("a")))), "\x4b\x04\x00", "\x0b\x00\x80a\x03",
		"\x28\xb5\x2f\xfd\x20\x01\x09\x00\x00a",
	} {
		f.Add([]byte(seed), uint8(i), uint8(1))
	}
	f.Fuzz(func(t *testing.T, body []byte, choice, size uint8) {
		coding := codings[int(choice)%len(codings)]
		whole, err := decoded(coding, body)
		split, splitErr := decoded(coding, testenv.Chunks(body, size)...)
		if errors.Is(errors.Join(err, splitErr), errFault) || len(whole) > 2*allowance+maxRatio*len(body) {
			t.Fatalf("%s %q gave %d bytes: %v; in pieces: %v", coding, body, len(whole), err, splitErr)
		}
		if err == nil && splitErr == nil && !bytes.Equal(whole, split) {
			t.Fatalf("%s %q gave %.100q, and in pieces %.100q", coding, body, whole, split)
		}
		if got, err := decoded("gzip", testenv.Chunks(gzipped(string(body)), size)...); err != nil || !bytes.Equal(got, body) {
			t.Fatalf("%q came back as %q: %v", body, got, err)
		}
	})
}
