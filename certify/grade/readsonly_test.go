package grade_test

import (
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestReadsOnlyGoesByConfigurationThenHintThenName(t *testing.T) {
	grader := grade.Grader{Tools: []grade.ToolSetting{{Tools: "queue/get_*", ReadOnly: telemetry.No}}}
	for _, c := range []struct {
		server, tool string
		hint         telemetry.Fact
		want         bool
	}{
		{"queue", "get_next", telemetry.Yes, false},
		{"shop", "get_next", telemetry.No, false},
		{"shop", "refund", telemetry.Yes, true},
		{"shop", "get_next", telemetry.NotKnown, true},
		{"shop", "refund", telemetry.NotKnown, false},
	} {
		tool := telemetry.Tool{Name: c.tool, Annotations: telemetry.ToolHints{ReadOnly: c.hint}}
		if got := grader.ReadsOnly(c.server, tool); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
