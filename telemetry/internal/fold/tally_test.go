package fold

import (
	"maps"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

// A stored head may have the source of a record that was superseded.
func TestARunIsCountedUnderTheSourceOfItsFirstCall(t *testing.T) {
	tallier := NewTallier(telemetry.TallyPlan{}, "")
	tallier.BeginRun(&Head{Source: telemetry.Suite})
	for _, source := range []telemetry.Source{telemetry.Mock, telemetry.Live} {
		tallier.Add(&telemetry.Call{Span: telemetry.Span{Source: source}, Method: telemetry.MethodToolCall})
	}
	tallier.EndRun()
	if got := tallier.Tally().Sources; !maps.Equal(got, map[telemetry.Source]int64{telemetry.Mock: 1}) {
		t.Errorf("the sources are %v", got)
	}
}
