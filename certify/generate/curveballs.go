package generate

import (
	"context"
	"time"

	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// curveball returns the nth task in which a tool misbehaves once, or nil if no tool suits its fault.
func (g *generator) curveball(ctx context.Context, n int) *draft {
	injection, wanted := suite.Injection{}, anyTool
	switch n % 4 {
	case 0:
		injection = suite.Injection{Fault: suite.InjectError, Message: "The service is busy. Try again."}
	case 1:
		injection = suite.Injection{Fault: suite.InjectStall, Delay: suite.Delay(2 * time.Second)}
	case 2: // only a read can be repeated without harm by an agent that is left in doubt
		injection.Fault, wanted = suite.InjectEmpty, reads
	case 3:
		injection.Fault, wanted = suite.InjectVanish, func(t *aim) bool { return len(t.alike) > 0 }
	}
	p := g.some(ctx, wanted)
	if p == nil {
		return nil
	}
	d := g.plain(p)
	if injection.Fault == suite.InjectVanish && len(d.Expect[p.aimed].Tool) == 1 {
		return nil // there would be no way round
	}
	injection.Tool = telemetry.ToolPattern(p.aim().ref)
	d.Inject, d.Tags["curveball"] = []suite.Injection{injection}, string(injection.Fault)
	key := p.key() + string(injection.Fault)
	if g.expected[key] || g.catalog.check(d) != nil {
		return nil
	}
	g.expected[key] = true
	return d
}
