package main

import (
	"io"

	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// callLines prints calls as JSON Lines.
type callLines struct {
	out  io.Writer
	line []byte
}

func newCallLines(w io.Writer) *callLines { return &callLines{out: termtext.JSONWriter(w)} }

func (l *callLines) print(call *telemetry.Call) error {
	l.line = runjson.AppendCall(l.line[:0], call)
	_, err := l.out.Write(l.line)
	return err
}

func (*callLines) flush() error { return nil }
