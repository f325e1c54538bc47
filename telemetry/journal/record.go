package journal

import "github.com/mcpcert/mcpcert/telemetry"

// The numbers in this file are on users' disks. Add new ones; never change or reuse one.

const kindField = 1

// The values of kindField. A reader skips the kinds that it does not know.
const (
	kindCall = 1
	kindNote = 2
)

func appendCall(frames []byte, c *telemetry.Call) []byte {
	f := beginFrame(frames, kindCall)
	f.call(c)
	return f.out
}

func appendNote(frames []byte, n *telemetry.Note) []byte {
	f := beginFrame(frames, kindNote)
	f.note(n)
	return f.out
}

// beginFrame leaves room for a header, which stamp fills in once the frame's place is known.
func beginFrame(frames []byte, kind int) fields {
	f := fields{out: append(frames, make([]byte, headerSize)...)}
	number(&f, kindField, &kind)
	return f
}

// addTo adds the record that was parsed to a batch.
func (v *wireValues) addTo(batch *telemetry.Batch) {
	f := fields{in: v}
	switch v[kindField].number {
	case kindCall:
		batch.Calls = append(batch.Calls, telemetry.Call{})
		f.call(&batch.Calls[len(batch.Calls)-1])
	case kindNote:
		batch.Notes = append(batch.Notes, telemetry.Note{})
		f.note(&batch.Notes[len(batch.Notes)-1])
	}
}

func (f *fields) span(s *telemetry.Span) {
	identifier(f, 2, s.TraceID[:])
	identifier(f, 3, s.SpanID[:])
	identifier(f, 4, s.ParentID[:])
	moment(f, 5, &s.Start)
	number(f, 7, &s.Duration)
	flag(f, 8, &s.Timed)
	text(f, 9, &s.Agent)
	text(f, 10, &s.Release)
	text(f, 11, &s.Run)
	text(f, 12, &s.Task)
	text(f, 13, &s.Server)
	text(f, 14, &s.Source)
}

func (f *fields) note(n *telemetry.Note) {
	f.span(&n.Span)
	text(f, 15, &n.Kind)
	blob(f, 16, &n.Body)
}

func (f *fields) call(c *telemetry.Call) {
	f.span(&c.Span)
	number(f, 17, &c.Fallbacks)
	text(f, 18, &c.Method)
	text(f, 19, &c.Tool)
	text(f, 20, &c.RequestID)
	flag(f, 21, &c.FromServer)
	text(f, 22, &c.ServerVersion)
	text(f, 23, &c.Protocol)
	text(f, 24, &c.Session)
	text(f, 25, &c.Transport)
	text(f, 26, &c.Address)
	text(f, 27, &c.Arguments.JSON)
	flag(f, 28, &c.Arguments.Cut)
	text(f, 29, &c.Result.JSON)
	flag(f, 30, &c.Result.Cut)
	number(f, 31, &c.KnownTool)
	number(f, 32, &c.ValidArguments)
	number(f, 33, &c.ValidResult)
	text(f, 34, &c.Mismatch)
	number(f, 35, &c.ReadOnly)
	number(f, 36, &c.Idempotent)
	text(f, 37, &c.Outcome)
	text(f, 38, &c.ErrorType)
	text(f, 39, &c.Error)
	text(f, 40, &c.Signature)
	flag(f, 41, &c.Expected)
	text(f, 42, &c.Leg.Kind)
	text(f, 43, &c.Leg.Awaits)
	text(f, 44, &c.Leg.Follows)
	number(f, 45, &c.Leg.Fingerprint)
	moment(f, 46, &c.ImportedAt)
	number(f, 48, &c.Position)
	number(f, 49, &c.Round)
}
