package agent

import (
	"strings"

	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// secrets are what an agent was given, and may repeat when it fails.
type secrets struct {
	redact.Redactor
	parts []string
}

func secretsOf(trial *Trial) *secrets {
	s := &secrets{}
	for _, server := range trial.Servers {
		s.learnAddress(server.URL, server.Headers)
		for name, value := range server.Env {
			s.Learn(name, value)
		}
	}
	return s
}

func (s *secrets) learnAddress(address string, headers map[string]string) {
	s.parts = append(s.parts, mcpclient.Server{URL: address, Headers: headers}.SecretParts()...)
}

// hide returns the text with no secret, as one line.
func (s *secrets) hide(text string) string {
	for _, part := range s.parts {
		text = strings.ReplaceAll(text, part, telemetry.Redacted)
	}
	text = s.Text(strings.ToValidUTF8(text, "\uFFFD"), false)
	return strings.Join(strings.Fields(text), " ")
}

const quotedWidth = 500

// lastWords returns the end of a log as a clause to add to a failure.
func lastWords(log string, s *secrets) string {
	words := []rune(s.hide(log))
	if len(words) == 0 {
		return ""
	}
	if len(words) > quotedWidth {
		words = append([]rune("…"), words[len(words)-quotedWidth:]...)
	}
	return "; its last words: " + termtext.Line(string(words), 0)
}

// firstWords returns the start of a reply as a clause to add to a failure.
func firstWords(body []byte, s *secrets) string {
	words := s.hide(string(body[:min(len(body), 8<<10)]))
	if words == "" {
		return ""
	}
	return ": " + termtext.Line(words, quotedWidth)
}
