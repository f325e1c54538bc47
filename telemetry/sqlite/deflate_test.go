package sqlite

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestResultsThatWereCompressedAheadReadBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	opened, calls := openNew(t), crowd(random, 400)
	var batches [3]telemetry.Batch // the later ones fall among the first one's calls
	for i := range calls {
		size := []int{0, 3, 300, largeResult - 1, largeResult, 5 * largeResult}[random.IntN(6)]
		calls[i].Result.JSON = strings.Repeat(fmt.Sprint(random.Uint64(), "é"), size)[:size]
		batch := &batches[random.IntN(len(batches))]
		batch.Calls = append(batch.Calls, calls[i])
	}
	for i := range batches {
		must(t, opened.(*store).Prepare(&batches[i])(t.Context()))
	}
	every := telemetry.CallQuery{All: true}
	if got := all(t, opened.Calls(t.Context(), every)); !reflect.DeepEqual(got, pickPlainly(calls, &every)) {
		t.Errorf("%d calls came back, which are not the %d that were added", len(got), len(calls))
	}
}
