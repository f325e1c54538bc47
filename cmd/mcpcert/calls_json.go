package main

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/mcpcert/mcpcert/internal/runjson"
	"github.com/mcpcert/mcpcert/telemetry"
)

// callLines prints calls as JSON Lines.
type callLines struct {
	encoder *json.Encoder
}

func newCallLines(w io.Writer) callLines { return callLines{jsonLines(w)} }

func (l callLines) print(call *telemetry.Call) error {
	line := runjson.NewCall(call)
	err := l.encoder.Encode(line)
	if _, refused := errors.AsType[*json.MarshalerError](err); !refused {
		return err
	}
	return l.encoder.Encode(line.QuoteUnparsable())
}

func (callLines) flush() error { return nil }
