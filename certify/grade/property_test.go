package grade_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
)

// A toy has three tools with one argument. Only get_a reads, and only put_c is idempotent.
var toyTools = []string{"get_a", "set_b", "put_c"}

type toyCall struct {
	tool   string
	n      int // 0 in a step: any
	failed bool
}

func (c toyCall) String() string {
	return fmt.Sprintf(`%s%s {"n":%d}`, map[bool]string{true: "!"}[c.failed], c.tool, c.n)
}

type toy struct {
	expect string
	grader grade.Grader
	steps  []toyCall
	calls  []toyCall
}

func newToy(t *testing.T, random *rand.Rand) toy {
	var y toy
	var written []string
	for i := range 1 + random.IntN(4) {
		step := toyCall{tool: toyTools[random.IntN(3)], n: random.IntN(3)}
		text := "tool: " + step.tool
		if step.n > 0 {
			text += fmt.Sprintf(", args: {n: %d}", step.n)
		}
		if i > 0 && random.IntN(2) == 0 {
			text += ", after: " + y.steps[random.IntN(i)].tool
		}
		y.steps, written = append(y.steps, step), append(written, "{"+text+"}")
		if step.n == 0 {
			step.n = 1 + random.IntN(2)
		}
		y.calls = append(y.calls, step)
	}
	for range random.IntN(4) {
		y.calls = append(y.calls, toyCall{toyTools[random.IntN(3)], 1 + random.IntN(2), random.IntN(5) == 0})
	}
	random.Shuffle(len(y.calls), func(i, j int) { y.calls[i], y.calls[j] = y.calls[j], y.calls[i] })
	y.expect = "[" + strings.Join(written, ", ") + "]"
	y.grader = graderOf(t, "expect: "+y.expect)
	y.grader.Tools = []grade.ToolSetting{{Tools: "put_c", Idempotent: yes}}
	return y
}

func (y toy) String() string { return fmt.Sprintf("expect %s, calls %v", y.expect, y.calls) }

func (y toy) run() *telemetry.Run {
	var calls []string
	for _, call := range y.calls {
		calls = append(calls, call.String())
	}
	return runOf(calls...)
}

// passes tries every way to give the steps their calls.
func (y toy) passes(task *suite.Task, chosen []int) bool {
	if len(chosen) == len(y.steps) {
		for i, call := range y.calls {
			repeats := call.tool == "put_c" && slices.ContainsFunc(chosen, func(j int) bool { return y.calls[j] == call })
			if call.tool != "get_a" && !call.failed && !slices.Contains(chosen, i) && !repeats {
				return false
			}
		}
		return true
	}
	step := y.steps[len(chosen)]
	for i, call := range y.calls {
		early := slices.ContainsFunc(task.Expect[len(chosen)].Follows, func(earlier int) bool { return chosen[earlier] > i })
		fits := call.tool == step.tool && (step.n == 0 || step.n == call.n) && !call.failed
		if fits && !early && !slices.Contains(chosen, i) && y.passes(task, append(chosen, i)) {
			return true
		}
	}
	return false
}

func TestGradeAgreesWithTryingEveryAssignment(t *testing.T) {
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	const toys = 600
	for range toys {
		y := newToy(t, random)
		want, g := y.passes(y.grader.Suite.Tasks[0], nil), y.grader.Grade(y.run())
		checkFaults(t, y.run(), g)
		if g.Passed != telemetry.FactOf(want) {
			t.Fatalf("%v: faults are %q, want a pass: %v", y, faultList(g), want)
		}
		if want {
			passed++
		}
	}
	if passed < toys/10 || passed > toys*9/10 {
		t.Errorf("%d of %d pass, so one side is hardly tested", passed, toys)
	}
}

func TestHidingEvidenceNeverTurnsAGradeOver(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 600 {
		y := newToy(t, random)
		run := y.run()
		whole := y.grader.Grade(run)
		var hid [][2]int // which call, and how
		for range 1 + random.IntN(2) {
			which, how := random.IntN(len(run.Calls)), random.IntN(3)
			hid = append(hid, [2]int{which + 1, how})
			switch call := &run.Calls[which]; how {
			case 0:
				call.Outcome = telemetry.Unknown
			case 1:
				call.Arguments = telemetry.Payload{Cut: true}
			default:
				call.Arguments.JSON = `{"n":"[REDACTED]"}`
			}
		}
		hidden := y.grader.Grade(run)
		checkFaults(t, run, hidden)
		if hidden.Passed != unknown && hidden.Passed != whole.Passed ||
			hidden.SelectionRight != unknown && hidden.SelectionRight != whole.SelectionRight {
			t.Fatalf("%v: %q became %q on hiding %v", y, faultList(whole), faultList(hidden), hid)
		}
	}
}

func BenchmarkLongRun(b *testing.B) {
	const calls = 5000
	for _, steps := range []int{2, 50, calls} {
		for name, shift := range map[string]int{"right": 0, "wrong": calls} {
			b.Run(fmt.Sprintf("%d steps/%s", steps, name), func(b *testing.B) {
				var expect, made []string
				for i := range steps / 2 {
					expect = append(expect, fmt.Sprintf("{tool: get_a, args: {n: %d}}, {tool: set_a, args: {n: %[1]d}, after: get_a}", i))
					made = append(made, fmt.Sprintf(`get_a {"n":%d}`, i), fmt.Sprintf(`set_a {"n":%d}`, i+shift))
				}
				for i := len(made); i < calls; i++ {
					made = append(made, fmt.Sprintf(`get_a {"n":%d}`, i%100))
				}
				grader, run := graderOf(b, "expect: ["+strings.Join(expect, ", ")+"]"), runOf(made...)
				for b.Loop() {
					if g := grader.Grade(run); g.Passed != telemetry.FactOf(shift == 0) {
						b.Fatalf("passed is %v", g.Passed)
					}
				}
			})
		}
	}
}
