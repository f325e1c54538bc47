package recorder

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// maxError is how much of an error message or a mismatch is kept, in bytes. The result holds the rest.
const maxError = 2 << 10

// capturer caps and redacts the content of one call or one run. All that is recorded of it passes through here.
type capturer struct {
	mode     Capture
	limit    int
	redactor redact.Redactor
}

func (o *Options) capturer() capturer {
	return capturer{mode: o.Capture, limit: o.PayloadLimit, redactor: redact.Redactor{Rules: o.Rules}}
}

// learnHeaders lets the redactor know a request's credentials, in case the reply repeats them.
func (c *capturer) learnHeaders(header http.Header) {
	for name, values := range header {
		for _, value := range values {
			c.redactor.Learn(name, value)
		}
	}
}

// learnArguments lets the redactor know the secrets in arguments that it is not given to redact.
func (c *capturer) learnArguments(arguments telemetry.Raw) { c.redactor.JSON(c.capJSON(arguments)) }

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
	text, cut = string(raw.JSON[:min(len(raw.JSON), c.limit)]), raw.Cut || len(raw.JSON) > c.limit
	if cut {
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
func (c *capturer) tag(name, value string) string {
	if c.mode == CaptureFull {
		return label(value)
	}
	return label(c.redactor.Field(name, cutText(value, c.limit)))
}

// fill records the content of a call whose Error and Mismatch are still as they were found.
func (c *capturer) fill(call *telemetry.Call, arguments, result telemetry.Raw) {
	call.Arguments = c.payload(arguments, false)
	call.Result = c.payload(result, call.Method == methodToolsList)
	if call.Outcome != telemetry.OK && (call.Error != "" || call.Outcome.Failed()) {
		call.Signature = c.signature(call, arguments)
	}
	if c.mode == CaptureNone {
		call.Error, call.Mismatch = call.Signature, ""
		return
	}
	call.Error, call.Mismatch = c.prose(call.Error, maxError), c.prose(call.Mismatch, maxError)
}

// signature holds no secret in any mode: it is shown on dashboards and in reports.
func (c *capturer) signature(call *telemetry.Call, arguments telemetry.Raw) string {
	if c.mode != CaptureRedacted {
		c.learnArguments(arguments)
	}
	given, _ := c.capJSON(arguments)
	message := c.redactor.Text(validText(cutText(call.Error, maxError)), len(call.Error) > maxError)
	for _, signature := range []string{redact.Signature(message, given), call.ErrorType} {
		if signature != "" {
			return signature
		}
	}
	return string(call.Outcome)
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
