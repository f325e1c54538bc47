package sqlite

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestRunsReadTogetherAreAsEachAlone(t *testing.T) {
	const runs, long, heavy = 70, 9, 20
	store := openNew(t)
	for i := range runs {
		batch := oneRun(map[int]int{long: 250, heavy: 12}[i]+1, time.Second)
		batch.Name = ""
		for j := range batch.Calls {
			call := &batch.Calls[j]
			call.Run, call.Start = fmt.Sprint("r", i), call.Start.Add(time.Duration(i*37%runs)*time.Hour)
			if i == heavy {
				call.Result.JSON = `"` + strings.Repeat("x", 300<<10) + `"`
			}
		}
		must(t, store.Add(t.Context(), batch))
	}
	for _, query := range []telemetry.RunQuery{{}, {MostCalls: 20}, {ResultBytes: 1}} {
		together := all(t, store.Runs(t.Context(), query))
		if len(together) != runs {
			t.Fatalf("%d runs for %+v", len(together), query)
		}
		for _, run := range together {
			if query.Run = run.Run; !reflect.DeepEqual(all(t, store.Runs(t.Context(), query))[0], run) {
				t.Errorf("the run differs when it is read alone, by %+v", query)
			}
		}
	}
}
