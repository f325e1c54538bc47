package main

import (
	"fmt"
	"io"
	"strings"
)

// progressBar rewrites one line of a terminal. With no columns it writes nothing.
type progressBar struct {
	out     io.Writer
	columns int
	drawn   int
}

// draw shows done of so many, and then the words, which are ASCII.
func (b *progressBar) draw(done, of int, words string) {
	const width = 24
	if b.columns < 2 {
		return
	}
	full := width * done / of
	line := fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("=", full), strings.Repeat(" ", width-full), done, of, words)
	line = fmt.Sprintf("%-*.*s", b.drawn, b.columns-1, line)
	b.drawn = len(line)
	fmt.Fprint(b.out, "\r", line)
}

func (b *progressBar) clear() {
	if b.drawn > 0 {
		fmt.Fprint(b.out, "\r", strings.Repeat(" ", b.drawn), "\r")
		b.drawn = 0
	}
}
