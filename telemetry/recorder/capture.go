package recorder

import (
	"cmp"
	"net/http"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// maxError is how much of an error message or a mismatch is kept, in bytes. The result holds the rest.
const maxError = 2 << 10

// capturer caps and redacts the content of one call or one run. All that is recorded of it passes through here.
type capturer struct {
	mode     Capture
	limit    int
	redactor redact.Redactor
	shares   bool // the bytes that it is given never change, and need no copy
}

func (o *Options) capturer() capturer {
	c := capturer{mode: o.Capture, limit: o.PayloadLimit}
	c.redactor = o.keylessRedactor()
	if o.Capture == CaptureAnonymous && o.Key != nil {
		c.redactor.Key = o.Key()
	}
	return c
}

// keylessRedactor also hides personal values with capture off, which must keep no more than any other mode.
func (o *Options) keylessRedactor() redact.Redactor {
	return redact.Redactor{Rules: o.Rules, Anonymous: o.Capture == CaptureAnonymous || o.Capture == CaptureNone}
}

// redactTool is for tool lists, which every mode keeps. They outlive a key, so they hold no tokens.
func (o *Options) redactTool(tool string) string {
	redactor := o.keylessRedactor()
	return redactor.Schemas(tool, false)
}

// learnHeaders lets the redactor know a request's credentials, in case the reply repeats them.
func (c *capturer) learnHeaders(header http.Header) {
	for name, values := range header {
		switch name {
		case "Accept", "Accept-Encoding", "Content-Length", "Content-Type", "Mcp-Protocol-Version", "User-Agent":
			continue // or a user's key such as "type" would make a secret of "application/json" in every payload
		}
		for _, value := range values {
			c.redactor.Learn(name, value)
		}
	}
}

// learn lets the redactor know the secrets in JSON, whatever part of it is kept, and returns it without them.
func (c *capturer) learn(text []byte) string {
	return c.redactor.JSON(string(text[:min(len(text), telemetry.CheckLimit)]), false)
}

// learnRun reads a whole run first, since any part of it may repeat a secret that only a later one gives away.
func (c *capturer) learnRun(run *transcript.Run) {
	for _, call := range run.Calls {
		c.learn(call.Arguments)
		c.learn(call.Result)
	}
	c.object(run.Object)
}

func (c *capturer) payload(raw telemetry.Raw, holdsSchemas bool) telemetry.Payload {
	if c.mode == CaptureNone {
		return telemetry.Payload{Cut: true}
	}
	text, cut := c.capJSON(raw)
	switch {
	case c.mode == CaptureFull:
	case holdsSchemas:
		text = c.redactor.Schemas(text, cut)
	default:
		text = c.redactor.JSON(text, cut)
	}
	return telemetry.Payload{JSON: text, Cut: cut}
}

func (c *capturer) capJSON(raw telemetry.Raw) (text string, cut bool) {
	if c.shares && len(raw.JSON) <= c.limit {
		text = unsafe.String(unsafe.SliceData(raw.JSON), len(raw.JSON))
	} else {
		text = string(raw.JSON[:min(len(raw.JSON), c.limit)])
	}
	if cut = raw.Cut || len(raw.JSON) > c.limit; cut {
		text = withoutSplitRune(text)
	}
	return validText(text), cut
}

func (c *capturer) text(text string) telemetry.Text {
	if c.mode == CaptureNone {
		return telemetry.Text{Cut: text != ""}
	}
	return telemetry.Text{Text: c.prose(text, c.limit), Cut: len(text) > c.limit}
}

func (c *capturer) prose(text string, limit int) string {
	if c.mode == CaptureFull {
		return validText(cutText(text, limit))
	}
	return c.redactor.Text(validText(cutText(text, limit)), len(text) > limit)
}

// tag is a label of the user's, so it is kept in every mode.
func (c *capturer) tag(name, value string) (string, string) {
	if c.mode == CaptureFull {
		return label(name), label(value)
	}
	const longest = telemetry.DefaultPayloadLimit
	return label(c.redactor.Text(cutText(name, longest), false)), label(c.redactor.Field(name, cutText(value, longest)))
}

// fill records the content of a call whose Error and Mismatch are still as they were found. It returns a checksum
// of the arguments that owes nothing to their secrets: a short one could be found by trying each value.
func (c *capturer) fill(call *telemetry.Call, arguments, result telemetry.Raw) (fingerprint uint16) {
	redacts := c.mode != CaptureFull && c.mode != CaptureNone
	var checked string
	if !redacts || len(arguments.JSON) > c.limit {
		checked = c.learn(arguments.JSON)
	}
	learnt, found, mismatch := c.redactor.Learnt(), call.Error, call.Mismatch
	record := func() {
		call.Arguments = c.payload(arguments, false)
		call.Result = c.payload(result, call.Method == methodToolsList)
		call.Error, call.Mismatch = c.prose(found, maxError), c.prose(mismatch, maxError)
	}
	record()
	checked = cmp.Or(checked, call.Arguments.JSON)
	if c.redactor.Learnt() > learnt {
		record() // a secret may have been repeated before the key that gave it away
	}
	if call.Outcome != telemetry.OK && (found != "" || call.Outcome.Failed()) {
		if !redacts {
			c.learn(result.JSON)
		}
		call.Signature = cmp.Or(c.signature(found, arguments), call.ErrorType, string(call.Outcome))
	}
	if c.mode == CaptureNone {
		call.Error, call.Mismatch = call.Signature, ""
	}
	return uint16(xxhash.Sum64String(checked))
}

// signature holds no secret in any mode: it is shown on dashboards and in reports.
func (c *capturer) signature(message string, arguments telemetry.Raw) string {
	message = c.redactor.Text(validText(cutText(message, maxError)), len(message) > maxError)
	return redact.Signature(message, arguments.JSON)
}

func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}

func cutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return withoutSplitRune(text[:limit])
}

func withoutSplitRune(text string) string {
	for start := len(text) - 1; start >= 0 && start > len(text)-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) && !utf8.FullRuneInString(text[start:]) {
			return text[:start]
		}
	}
	return text
}
