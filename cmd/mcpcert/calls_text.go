package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// callTable prints calls as a table, a block of rows at a time so that its memory is bounded. Columns only widen.
type callTable struct {
	out     io.Writer
	columns int // of the terminal; 0 if it is none

	rows   []callRow
	widths [len(callHeadings)]int
	begun  bool
}

type callRow [len(callHeadings)]string

var callHeadings = [...]string{"TIME", "AGENT", "RELEASE", "RUN", "CALL", "TOOK", "OUTCOME", "ERROR OR ARGUMENTS"}

const (
	callRowsABlock = 1000
	labelWidth     = 80 // enough for any id that a person would copy
	detailWidth    = 120
	minDetailWidth = 24
)

func (t *callTable) print(c *telemetry.Call) error {
	if !t.begun {
		t.begun = true
		t.rows = append(t.rows, callHeadings)
	}
	label := func(text string) string { return cmp.Or(termtext.Line(text, labelWidth), "-") }
	t.rows = append(t.rows, callRow{
		c.Start.Local().Format(time.DateTime), label(c.Agent), label(c.Release), label(c.Run), label(callName(c)),
		callTook(c), callOutcome(c), termtext.Line(cmp.Or(c.Error, c.Arguments.JSON), detailWidth),
	})
	if len(t.rows) < callRowsABlock {
		return nil
	}
	return t.flush()
}

func (t *callTable) flush() error {
	for _, row := range t.rows {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
		}
	}
	var line []byte
	for _, row := range t.rows {
		line = line[:0]
		last := len(row) - 1
		for i, cell := range row[:last] {
			line = append(line, cell...)
			for range t.widths[i] - utf8.RuneCountInString(cell) + 2 {
				line = append(line, ' ')
			}
		}
		detail := row[last]
		if t.columns > 0 {
			detail = termtext.Line(detail, max(t.columns-utf8.RuneCount(line), minDetailWidth))
		}
		line = append(bytes.TrimRight(append(line, detail...), " "), '\n')
		if _, err := t.out.Write(line); err != nil {
			return err
		}
	}
	t.rows = t.rows[:0]
	return nil
}

// callName is server/tool for a tool call, and names the method of any other request.
func callName(c *telemetry.Call) string {
	switch {
	case c.FromServer:
		return strings.TrimSpace(c.Server + " asks " + c.Method)
	case c.Method != telemetry.MethodToolCall:
		return strings.TrimSpace(c.Server + " " + c.Method + " " + c.Tool)
	case c.Server == "":
		return c.Tool
	}
	return c.Server + "/" + c.Tool
}

func callTook(c *telemetry.Call) string {
	if !c.Timed {
		return "-"
	}
	return telemetry.Bucket(c.Duration).String()
}

func callOutcome(c *telemetry.Call) string {
	switch {
	case c.Expected:
		return string(c.Outcome) + " (expected)"
	case c.Leg.Kind != "":
		return fmt.Sprintf("%s (%s)", c.Outcome, c.Leg.Kind)
	}
	return string(c.Outcome)
}
