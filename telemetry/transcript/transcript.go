// Package transcript reads runs and tool lists from the files that users keep them in.
// It neither caps nor redacts: the recorder does.
package transcript

import (
	"io"
	"iter"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Run is one run as it was read.
type Run struct {
	telemetry.Labels
	Format Format
	Line   int // where the run starts
	Object telemetry.RunObject
	Calls  []Call // the tool calls in its messages, in order
}

// Call is a tool call in a conversation.
type Call struct {
	Tool   string
	Server string // empty unless the file names it
	// Arguments are exactly as the model wrote them, so maybe not JSON, and empty if it wrote none.
	Arguments []byte
	// Result is an MCP CallToolResult made from the tool's message, and nil if that never came.
	Result []byte
	Failed bool
	Error  string // the text of a failed call's result
	Round  int    // which of the assistant's messages made the call, from 1
	// Span is what a trace says of the call, and nil if it is from no trace. Its payloads say only whether they are cut,
	// its ParentID is the span that was read, and with no Outcome the result decides.
	Span *telemetry.Call
}

// Read streams the run objects in r: JSON Lines, a JSON array, or objects printed over several lines. It holds one
// object at a time. An error starts with name and the line, and ends the stream.
func Read(r io.Reader, name string) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		for object, err := range jsonfile.Objects(r, name) {
			var run *Run
			if err == nil {
				run, err = parseRun(object)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}
