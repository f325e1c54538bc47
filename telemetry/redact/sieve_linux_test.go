package redact

import (
	"bytes"
	"os"
	"syscall"
	"testing"
	"unsafe"
)

func TestTheSieveReadsNothingPastAText(t *testing.T) {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(memory[page:], syscall.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(memory) }()
	copy(memory, bytes.Repeat([]byte("~"), page))
	for length := 1; length < 4*sieveWidth; length++ {
		if got := triggerFrom(unsafe.String(&memory[page-length], length), 0); got != length {
			t.Errorf("a trigger was found at %d of %d bytes", got, length)
		}
	}
}
