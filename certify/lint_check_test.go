package certify_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	noLintErrors = "thresholds: {lint_errors: 0}"
	soundTool    = `{"name": "get_order", "description": "Gets one order by its id.", "inputSchema": {"type": "object"}}`
	bareTool     = `{"name": "refund", "inputSchema": {"type": "object"}}`
)

func shopListing(t *testing.T, tools ...string) (s *shop, tasks string) {
	t.Helper()
	s = newShop(t)
	s.refunds(100, nil)
	if len(tools) > 0 {
		s.note(telemetry.NoteTools, s.span("", ""), json.RawMessage("["+strings.Join(tools, ",")+"]"))
	}
	return s, refundSuite(100, nil)
}

func TestLintErrorsCountOnlyWithAThreshold(t *testing.T) {
	s, tasks := shopListing(t, soundTool, bareTool, soundTool)
	if m, shown := s.certify(tasks, "").is(certify.Pass).Metrics["lint_errors"]; shown {
		t.Errorf("with no threshold there is %+v", m)
	}
	s.certify(tasks, "thresholds: {lint_errors: 2}").is(certify.Pass)
	c := s.certify(tasks, noLintErrors).is(certify.Fail, "lint_errors").has("lint_errors", 2, 3)
	advice := strings.Join(c.Metrics["lint_errors"].Advice, "\n")
	for _, want := range []string{"orders/refund: the tool has no description", "orders/get_order: an earlier tool"} {
		if !strings.Contains(advice, want) || c.Categories[certify.Invocation] != certify.Fail {
			t.Errorf("invocation is %s, and the advice should say %q:\n%s", c.Categories[certify.Invocation], want, advice)
		}
	}
}

func TestLintErrorsGoByTheLastDefinition(t *testing.T) {
	s, tasks := shopListing(t, `{"name": "get_order"}`)
	s.note(telemetry.NoteTools, s.span("", ""), json.RawMessage("["+soundTool+"]"))
	s.certify(tasks, noLintErrors).is(certify.Pass).has("lint_errors", 0, 1)
}

func TestLintErrorsNeedAList(t *testing.T) {
	s, tasks := shopListing(t)
	s.certify(tasks, noLintErrors).is(certify.Inconclusive, "lint_errors").says("lint_errors", "no list of tools")
}

func TestLintErrorsNeedTheListOfEachServerCalled(t *testing.T) {
	s, tasks := shopListing(t, soundTool)
	s.call("other", "", "get_order", 1).Server = "archive"
	s.certify(tasks, noLintErrors).is(certify.Inconclusive, "lint_errors").says("lint_errors", "for archive")
}

func TestRedactionMakesNoLintError(t *testing.T) {
	s, tasks := shopListing(t, `{"name": "log_in", "description": "Opens a session.",
		"inputSchema": {"type": "object", "properties": {"password": "[REDACTED]"}}}`)
	s.certify(tasks, noLintErrors).is(certify.Inconclusive, "lint_errors").says("lint_errors", "redaction")
}
