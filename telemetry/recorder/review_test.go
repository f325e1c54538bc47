package recorder_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

func TestALabelFollowsThePrivacySettings(t *testing.T) {
	options := recorder.Options{
		Capture: recorder.CaptureNone, Rules: &redact.Rules{Patterns: []*regexp.Regexp{regexp.MustCompile(`ACCT-\d+`)}},
	}
	note := &telemetry.Note{
		Kind: telemetry.NoteReview,
		Body: []byte(`{"comment":"wrote to user@example.com","faults":[{"type":"wrong_tool","message":"closed ACCT-77"}]}`),
	}
	err := options.RedactReview(note)
	if body := string(note.Body); err != nil || strings.Contains(body, "user@") || strings.Contains(body, "ACCT") ||
		!strings.Contains(body, "wrote to") {
		t.Error(body, err)
	}
}
