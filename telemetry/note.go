package telemetry

import (
	"encoding/json"
	"time"
)

// Note is a span that is not a call. Notes of one kind and span id are one note, and the latest Start holds.
type Note struct {
	Span
	Kind NoteKind
	Body json.RawMessage
}

// NoteKind says what a note's body is. A store keeps the kinds that it does not know.
type NoteKind string

// The kinds of note.
const (
	// NoteRun holds a RunObject. Start is when it was recorded, and the labels are those that the object gave.
	NoteRun NoteKind = "run"
	// NoteTools holds the []Tool that Server listed to a release.
	NoteTools NoteKind = "tools"
	// NoteStartup holds a Startup. Duration runs from starting Server to its first answer, or to its end.
	NoteStartup NoteKind = "startup"
	// NoteWriter holds a WriterReport.
	NoteWriter NoteKind = "writer"
)

// Startup is one start of a server by a proxy.
type Startup struct {
	Answered bool `json:"answered"`
}

// WriterReport is a recording process's account of one release's tool calls since its last report. Losses with no
// agent are of unknown labels, and count against every release that the writer reported on.
type WriterReport struct {
	Writer string `json:"writer"`
	Seen   int64  `json:"seen"`
	Lost   int64  `json:"lost"`
	Cause  string `json:"cause,omitempty"` // of the loss
	Closed bool   `json:"closed"`          // the writer has ended, and all that it wrote has been read
}

// A live writer reports at least every WriterHeartbeat. One that is not closed, and has not reported for
// WriterSilence, fell silent.
const (
	WriterHeartbeat = 5 * time.Minute
	WriterSilence   = 3 * WriterHeartbeat
)

// Tool is a tool as a server lists it.
type Tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Annotations  ToolHints       `json:"annotations,omitzero"`
}

// ToolHints are what a server says of a tool's effects.
type ToolHints struct {
	ReadOnly    Fact `json:"readOnlyHint,omitzero"`
	Destructive Fact `json:"destructiveHint,omitzero"`
	Idempotent  Fact `json:"idempotentHint,omitzero"`
	OpenWorld   Fact `json:"openWorldHint,omitzero"`
}

// ToolList is the tools of one server. Server is empty where nothing names it, as in a file of tools.
type ToolList struct {
	Server, Version string
	Tools           []Tool
}
