package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/telemetry"
)

const briefOpening = "You are the user who said the following, turn by turn. Open with the first turn, want the same " +
	"things, and give each later detail when it is asked for. Agree to nothing else, and make nothing up.\n"

// setRequest gives the task what the user said. Where that is not on record, the original task's words stay.
func (d *draft) setRequest() {
	said := userTurns(d.run)
	spoilt := slices.ContainsFunc(said, func(t telemetry.Text) bool { return t.Cut || flow.Hidden(t.Text) })
	switch hasOriginal := d.task.Prompt != "" || d.task.User != ""; {
	case hasOriginal && (len(said) == 0 || spoilt):
		return
	case len(said) == 0:
		d.note(`What the user asked is not on record: write a "prompt". mcpcert annotate records it for later runs.`)
	case len(said) == 1:
		d.task.Prompt, d.task.User = said[0].Text, ""
	default:
		d.task.Prompt, d.task.User = "", brief(said)
	}
	if spoilt {
		d.note("Some of what the user said was cut, redacted or made anonymous: put in values that the servers know.")
	}
}

func userTurns(run *telemetry.Run) (said []telemetry.Text) {
	if run.Object == nil {
		return nil
	}
	add := func(text telemetry.Text) {
		if text.Text = strings.TrimSpace(text.Text); text.Text != "" {
			said = append(said, text)
		}
	}
	for _, message := range run.Object.Messages {
		if message.Role == telemetry.RoleUser {
			add(message.Text)
		}
	}
	if len(said) == 0 && run.Object.Prompt != nil {
		add(*run.Object.Prompt)
	}
	return said
}

func brief(said []telemetry.Text) string {
	var b strings.Builder
	b.WriteString(briefOpening)
	for i, turn := range said {
		fmt.Fprintf(&b, "\n%d. %s", i+1, turn.Text)
	}
	return b.String()
}
