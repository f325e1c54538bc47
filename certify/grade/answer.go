package grade

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

func (r *reading) checkAnswer() {
	if r.task.Answer.IsZero() {
		return
	}
	said, recorded := saidToUser(r.run)
	whole := recorded
	for _, text := range said {
		whole = whole && !text.Cut && !strings.Contains(text.Text, telemetry.Redacted)
	}
	for _, wanted := range r.task.Answer.Contains {
		told := r.told(said, wanted)
		if told == telemetry.No && !whole {
			told = telemetry.NotKnown
		}
		if r.credits(told) {
			continue
		}
		actual := "the agent said nothing"
		if len(said) > 0 && said[len(said)-1].Text != "" {
			actual = wording.Clip(said[len(said)-1].Text)
		}
		r.add(assign.Nobody, Fault{
			Type: MissedField, Message: fmt.Sprintf("the agent never told the user %.100q", wanted),
			Expected: fmt.Sprintf("an answer that holds %.100q", wanted), Actual: actual,
			Advice: "say in the prompt what the user must be told, and check that a result gives it",
		})
	}
}

// told looks for wanted in what is on record.
func (e *evidence) told(said []telemetry.Text, wanted string) telemetry.Fact {
	var doubt TokenDoubt
	for _, text := range said {
		if text.Cut { // a number at the cut may have gone on
			text.Text = strings.TrimRight(text.Text, "0123456789."+separators)
		}
		for passage := range strings.SplitSeq(e.keys.Reveal(text.Text, wanted), telemetry.Redacted) {
			if holds(plainParts(passage, wanted), fold(wanted)) {
				return telemetry.Yes
			}
			if e.keys.MayHide(passage, wanted) {
				doubt = doubt.Or(e.doubtOver(passage, false, "the answer cannot be searched for a piece of it"))
			}
		}
	}
	if e.answerTokens = e.answerTokens.Or(doubt); doubt.Why != "" {
		return telemetry.NotKnown
	}
	return telemetry.No
}

// plainParts returns the folded text between tokens, whose own letters and digits were never said. A suite that was
// made from an anonymous run wants the tokens themselves.
func plainParts(passage, wanted string) (parts []string) {
	if !redact.HasToken(wanted) {
		passage = redact.WithoutTokens(passage)
	}
	for part := range strings.SplitSeq(passage, telemetry.Redacted) {
		parts = append(parts, fold(part))
	}
	return parts
}

// saidToUser returns all that the agent said, and whether that is on record at all.
func saidToUser(run *telemetry.Run) (said []telemetry.Text, recorded bool) {
	if run.Object == nil {
		return nil, false
	}
	for _, message := range run.Object.Messages {
		if message.Role == telemetry.RoleAssistant && message.Text != (telemetry.Text{}) {
			said = append(said, message.Text)
		}
	}
	if run.Object.Answer != nil {
		said = append(said, *run.Object.Answer)
	}
	return said, len(run.Object.Messages) > 0 || run.Object.Answer != nil
}

func answerDoubt(run *telemetry.Run) string {
	if _, recorded := saidToUser(run); !recorded {
		return "the task checks the answer, and none is on record; add it with mcpcert annotate"
	}
	return "the answer, which the task checks, was cut or redacted"
}
