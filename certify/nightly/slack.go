package nightly

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// Slack takes 50 blocks, and 3,000 characters in each. These keep to that when every character is escaped.
const (
	slackChanges = 20
	slackLabel   = 80
	slackReason  = 250
)

// slackMessage has recorded text only in plain_text objects. Text, which Slack parses, holds none.
type slackMessage struct {
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
}

func slackMessageOf(m message) slackMessage {
	changed := "1 verdict changed"
	if len(m.Changes) > 1 {
		changed = fmt.Sprint(len(m.Changes), " verdicts changed")
	}
	s := slackMessage{Text: fmt.Sprintf("mcpcert: %s by %s. Overall: %s", changed, m.Until.Format(TimeLayout), m.Verdict)}
	s.markup("*" + s.Text + "*")
	for _, c := range m.Changes[:min(len(m.Changes), slackChanges)] {
		text := slackText{Type: "plain_text", Text: slackEscaped(slackLine(c)), Emoji: new(false)}
		s.Blocks = append(s.Blocks, slackBlock{"section", text})
		if c.URL != "" && len(c.URL) < 500 {
			s.markup("<" + strings.ReplaceAll(slackEscaped(c.URL), "|", "%7C") + "|Open in the console>")
		}
	}
	if more := len(m.Changes) - slackChanges; more > 0 {
		s.markup(fmt.Sprintf("And %d more, none of them worse.", more))
	}
	return s
}

func (s *slackMessage) markup(text string) {
	s.Blocks = append(s.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: text}})
}

func slackLine(c Change) string {
	mark := map[certify.Verdict]string{certify.Pass: "✅", certify.Fail: "❌"}[c.Verdict]
	if mark == "" {
		mark = "⚠️"
	}
	name := strings.TrimSpace(termtext.Line(c.Agent, slackLabel) + " " + termtext.Line(c.Release, slackLabel))
	line := fmt.Sprintf("%s %s: %s", mark, name, c.Verdict)
	switch {
	case c.PreviousRelease != "" && c.PreviousRelease != c.Release:
		line += fmt.Sprintf(" (was %s with %s)", c.Previous, termtext.Line(c.PreviousRelease, slackLabel))
	case c.Previous != "":
		line += fmt.Sprintf(" (was %s)", c.Previous)
	}
	if c.Reason != "" {
		line += "\n" + termtext.Line(c.Reason, slackReason)
	}
	return line
}

func slackEscaped(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
