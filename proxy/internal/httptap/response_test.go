package httptap

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpcert/mcpcert/proxy/internal/relay"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestOnlyAClientThatLeavesAtOnceHadItsAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		cause error
		whole bool
		after time.Duration
		want  bool
	}{
		"it parses as it reads":  {relay.ErrClientGone, true, 0, true},
		"it waited, and gave up": {relay.ErrClientGone, true, 2 * time.Second, false},
		"it had only a part":     {relay.ErrClientGone, false, 0, false},
		"the server left":        {io.ErrUnexpectedEOF, true, 0, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var r responseSide
			r.answers = []answer{{reply: &telemetry.Reply{Time: time.Now()}, whole: c.whole}}
			if time.Sleep(c.after); r.leftWithAnswer(c.cause) != c.want {
				t.Errorf("%s: want %v", name, c.want)
			}
		})
	}
}
