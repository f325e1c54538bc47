package certify_test

import (
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestMisspeltToolInASuiteIsPointedOut(t *testing.T) {
	s := newShop(t)
	s.refunds(3, nil)
	s.note(telemetry.NoteTools, s.span("", ""), []telemetry.Tool{{Name: "get_order"}, {Name: "refund"}})
	tasks := `tasks: [{id: a, expect: [{tool: refund}], forbid: [get_ordr, "delete_*"]}]`
	s.certify(tasks, "").warns("names 1 tool that no server listed: get_ordr (did you mean get_order?).")
}

func TestRunsThatNothingGradesArePointedOut(t *testing.T) {
	s := newShop(t)
	s.refunds(3, nil)
	s.traffic(5, "refund", nil)
	s.certify("", "").warns("3 runs named a task, and went ungraded")
	s.certify(refundSuite(3, nil), "").warns("5 runs named no task")
}

func TestALongRunAmongShortOnesIsPointedOut(t *testing.T) {
	s := newShop(t)
	s.traffic(58, "refund", nil)
	for range 500 {
		s.call("long", "", "refund", 1)
	}
	s.certify("", "").says("error_rate", "a few runs hold most of the calls")
}
