package main

import (
	"fmt"
	"maps"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreShed(t *testing.T) {
	var smaps string
	for i, m := range []struct {
		mode, file   string
		own, swapped int
	}{
		{"r-xp", "/my bin/mcpcert", 0, 0},
		{"r--p", "/my bin/mcpcert", 0, 0},
		{"r--p", "/my bin/mcpcert", 40, 0},
		{"r--p", "/my bin/mcpcert", 0, 40},
		{"rw-p", "/my bin/mcpcert", 0, 0},
		{"r-xp", "/lib/libc.so.6", 0, 0},
		{"r--p", "", 0, 0},
	} {
		smaps += fmt.Sprintf("%x-%x %s 00000000 fe:01 77    %s\nRss:   64 kB\nAnonymous:   %d kB\nSwap:   %d kB\nVmFlags: rd\n",
			i<<16, (i+1)<<16, m.mode, m.file, m.own, m.swapped)
	}
	got := maps.Collect(unchangedMappings(smaps, "/my bin/mcpcert"))
	if want := map[uintptr]uintptr{0: 1 << 16, 1 << 16: 2 << 16}; !maps.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
