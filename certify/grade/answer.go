package grade

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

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

func holds(passages []string, wanted string) bool {
	ungrouped := ungroup(wanted)
	return slices.ContainsFunc(passages, func(passage string) bool {
		return strings.Contains(passage, wanted) || strings.Contains(ungroup(passage), ungrouped)
	})
}

// fold evens out case, white space and the ways to encode an accent.
func fold(text string) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(cases.Fold().String(text)), unicode.IsSpace), " ")
}

// ungroup drops thousands separators: from 1,250 and 1 250 and 1'250 and 1,25,000, but not from 12,50.
func ungroup(text string) string {
	var b strings.Builder
	for i, r := range text {
		if i == 0 || !isDigit(text[i-1]) || !strings.ContainsRune(", '’", r) || !startsGroup(text[i+utf8.RuneLen(r):]) {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func startsGroup(text string) bool {
	for len(text) > 2 && isDigit(text[0]) && isDigit(text[1]) && text[2] == ',' {
		text = text[3:]
	}
	digits := 0
	for digits < len(text) && isDigit(text[digits]) {
		digits++
	}
	return digits == 3
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
