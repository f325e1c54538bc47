package grade

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/assign"
	"github.com/mcpcert/mcpcert/telemetry"
)

func (r *reading) checkAnswer() {
	if r.task.Answer.IsZero() {
		return
	}
	said, recorded := saidToUser(r.run)
	whole := recorded
	var passages []string
	for _, text := range said {
		whole = whole && !text.Cut && !strings.Contains(text.Text, telemetry.Redacted)
		if text.Cut { // a number at the cut may have gone on
			text.Text = strings.TrimRight(text.Text, "0123456789."+separators)
		}
		for passage := range strings.SplitSeq(text.Text, telemetry.Redacted) {
			passages = append(passages, fold(passage))
		}
	}
	for _, wanted := range r.task.Answer.Contains {
		if holds(passages, fold(wanted)) || !whole && r.credits(telemetry.NotKnown) {
			continue
		}
		actual := "the agent said nothing"
		if len(said) > 0 && said[len(said)-1].Text != "" {
			actual = clip(said[len(said)-1].Text)
		}
		r.add(assign.Nobody, Fault{
			Type: MissedField, Message: fmt.Sprintf("the agent never told the user %.100q", wanted),
			Expected: fmt.Sprintf("an answer that holds %.100q", wanted), Actual: actual,
		})
	}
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
