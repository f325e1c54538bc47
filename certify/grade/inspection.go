package grade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// inspection looks at what needs no task: schemas, the flow of values, and the path. It changes no verdict.
type inspection struct {
	*flow.Record
	run    *telemetry.Run
	grade  *Grade
	writes []bool // of each call
	whole  bool   // the record lacks nothing that the agent was told
}

func (g Grader) inspect(run *telemetry.Run, record *flow.Record, grade *Grade) {
	in := &inspection{
		Record: record, run: run, grade: grade, writes: make([]bool, len(run.Calls)),
		whole: record.Whole(len(run.Calls)) && !run.Partial,
	}
	for i := range run.Calls {
		c := &run.Calls[i]
		readOnly := firstKnown(g.setting(c.Server, c.Tool).ReadOnly, c.ReadOnly)
		in.writes[i] = readOnly == telemetry.No || readOnly == telemetry.NotKnown && !readsByName(c.Tool)
	}
	in.checkSchemas()
	in.noteCoverage()
	if run.Fallbacks&telemetry.RunUnordered == 0 { // else its calls may be those of many people
		in.addNew(in.suspect())
		in.addNew(in.followPath())
	}
	for i := range grade.Faults {
		f := &grade.Faults[i]
		f.Advice = cmp.Or(f.Advice, f.Type.Advice())
	}
	slices.SortStableFunc(grade.Faults, compareFaults)
}

// compareFaults puts what is certain first, and then goes by call. As unsigned, the 0 of no call comes last.
func compareFaults(a, b Fault) int {
	switch {
	case a.Certain() == b.Certain():
		return cmp.Compare(uint(a.Call-1), uint(b.Call-1))
	case a.Certain():
		return -1
	}
	return 1
}

// addNew adds the faults that say more than the run's do already.
func (in *inspection) addNew(faults []Fault) {
	if len(faults) == 0 {
		return
	}
	known := map[CallNumber][]Fault{}
	for _, f := range in.grade.Faults {
		known[f.Call] = append(known[f.Call], f)
	}
	for _, f := range faults {
		follows := f.Call > 0 && in.grade.Roles[f.Call-1].FollowsFrom > 0
		if !follows && !slices.ContainsFunc(known[f.Call], func(k Fault) bool { return k.covers(f) }) {
			in.grade.Faults = append(in.grade.Faults, f)
		}
	}
}

func (f Fault) covers(other Fault) bool {
	return f.Call == other.Call && f.Call > 0 && (f.Type == other.Type || f.Type == EntityMixup && !other.Certain())
}

// checkSchemas finds calls to unlisted tools, and arguments that miss their schema. Where a task shows that the run
// put one right, that is a recovery and no fault.
func (in *inspection) checkSchemas() {
	var faults []Fault
	succeedsLater := map[string]bool{}
	for i, c := range slices.Backward(in.run.Calls) {
		tasked, described := in.grade.Task != nil, call{Call: &in.run.Calls[i]}
		switch {
		case c.KnownTool == telemetry.No && !in.grade.Recovered:
			faults = append(faults, Fault{
				Type: WrongTool, Call: CallNumber(i + 1), Source: FromSchema,
				Message:  described.name() + " is not a tool that the server lists",
				Expected: "a listed tool", Actual: cmp.Or(described.describe(), "a call with no name"),
				Advice: "look for the tool's name in the prompt, and have the agent list the tools again when they change",
			})
		case c.ValidArguments == telemetry.No && (!tasked || !succeedsLater[c.Tool]):
			faults = append(faults, Fault{
				Type: InvalidArguments, Call: CallNumber(i + 1), Source: FromSchema,
				Message: wording.Clip(strings.TrimSuffix(
					"the arguments of "+described.name()+" miss its schema: "+c.Mismatch, ": ")),
				Expected: "arguments that fit the tool's inputSchema", Actual: described.describe(),
			})
		}
		if c.Outcome == telemetry.OK && c.ValidArguments != telemetry.No {
			succeedsLater[c.Tool] = true
		}
	}
	in.addNew(faults)
}

func (in *inspection) noteCoverage() {
	g := in.grade
	if g.Task != nil {
		g.Checked.Add(WrongTool, InvalidArguments, WrongSequence, MissingTool, MissedField, EntityMixup)
		if in.whole {
			g.Checked.Add(UnretrievedData, MisreadData, LostConstraint)
		}
	}
	if in.whole {
		g.Screened.Add(EntityMixup, UnretrievedData)
	}
	for i := range in.run.Calls {
		if in.run.Calls[i].KnownTool != telemetry.NotKnown {
			g.Screened.Add(WrongTool)
		}
		if in.run.Calls[i].ValidArguments != telemetry.NotKnown {
			g.Screened.Add(InvalidArguments)
		}
	}
}
