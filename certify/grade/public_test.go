package grade_test

import (
	"os"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

type figures struct {
	Runs, NoCall, Calls, Failed, SelectionRight, Passed, Agrees, FalsePasses int
}

func TestPublicRunsGetTheirKnownGrades(t *testing.T) {
	for _, set := range []struct {
		domain, model string
		want          figures
	}{
		{"airline", "gpt-4o", figures{200, 18, 1164, 73, 128, 84, 200, 0}},
		{"retail", "gemini-3-flash", figures{114, 4, 866, 31, 101, 85, 110, 0}},
		{"retail", "gpt-5-mini", figures{114, 3, 796, 37, 88, 62, 111, 0}},
		{"retail", "gpt-5-nano", figures{114, 0, 920, 117, 75, 36, 112, 0}},
	} {
		t.Run(set.model, func(t *testing.T) {
			t.Parallel()
			tasks, err := suite.Load(testenv.Shared(t, "data/"+set.domain+"/suite.json"))
			if err != nil {
				t.Fatal(err)
			}
			var got figures
			for _, run := range publicRuns(t, "data/"+set.domain, set.model) {
				g := grade.Grader{Suite: tasks}.Grade(run)
				got.add(run, g)
				checkFaults(t, run, g)
				if g.Passed == telemetry.NotKnown || len(g.Guesses) > 0 {
					t.Errorf("%s: ungraded (%s), or guesses %v", run.Run, g.Ungraded, g.Guesses)
				}
			}
			if got != set.want {
				t.Errorf("got  %+v\nwant %+v", got, set.want)
			}
		})
	}
}

func (f *figures) add(run *telemetry.Run, g grade.Grade) {
	count := func(n *int, when bool) {
		if when {
			*n++
		}
	}
	f.Runs++
	f.Calls += len(run.Calls)
	f.Failed += g.Errors
	count(&f.NoCall, len(run.Calls) == 0)
	count(&f.SelectionRight, g.SelectionRight == telemetry.Yes)
	count(&f.Passed, g.Passed == telemetry.Yes)
	count(&f.Agrees, g.Passed == run.Object.Passed)
	count(&f.FalsePasses, g.Passed == telemetry.Yes && run.Object.Passed == telemetry.No)
}

func BenchmarkGradePublicRun(b *testing.B) {
	tasks, err := suite.Load(testenv.Shared(b, "data/retail/suite.json"))
	if err != nil {
		b.Fatal(err)
	}
	runs := publicRuns(b, "data/retail", "gpt-5-mini")
	for i := 0; b.Loop(); i++ {
		grade.Grader{Suite: tasks}.Grade(runs[i%len(runs)])
	}
}

func publicRuns(t testing.TB, dir, model string) (runs []*telemetry.Run) {
	hints := map[string]telemetry.ToolHints{}
	for _, tool := range publicTools(t, dir+"/tools.json") {
		hints[tool.Name] = tool.Annotations
	}
	for read, err := range transcript.Read(openShared(t, dir+"/"+model+".jsonl"), model) {
		if err != nil {
			t.Fatal(err)
		}
		run := &telemetry.Run{Labels: read.Labels, Object: &read.Object}
		for _, given := range read.Calls {
			call := telemetry.Call{
				Tool: given.Tool, Arguments: telemetry.Payload{JSON: string(given.Arguments)}, Outcome: telemetry.OK,
				ReadOnly: hints[given.Tool].ReadOnly, Error: given.Error,
				Result: telemetry.Payload{JSON: string(given.Result)}, Round: given.Round,
			}
			if given.Failed {
				call.Outcome = telemetry.ToolError
			} else if given.Result == nil {
				call.Outcome = telemetry.Unknown
			}
			run.Calls = append(run.Calls, call)
		}
		runs = append(runs, run)
	}
	return runs
}

// A write that is taken for a read could pass a run that did harm. The other mistake only fails one, and says why.
func TestNoPublicWritingToolIsGuessedToRead(t *testing.T) {
	var reads, guessedRight int
	for _, file := range []string{"tools/github.json", "airline/tools.json", "retail/tools.json"} {
		for _, tool := range publicTools(t, "data/"+file) {
			switch guess := guessedToRead(t, tool.Name); {
			case tool.Annotations.ReadOnly != telemetry.Yes && guess:
				t.Errorf("%s is guessed to read only", tool.Name)
			case guess:
				guessedRight++
				fallthrough
			case tool.Annotations.ReadOnly == telemetry.Yes:
				reads++
			}
		}
	}
	t.Logf("%d of %d reading tools are told by name", guessedRight, reads)
	if guessedRight*10 < reads*9 {
		t.Errorf("only %d of %d reading tools are told by name", guessedRight, reads)
	}
}

func publicTools(t testing.TB, name string) []telemetry.Tool {
	tools, err := transcript.ReadTools(openShared(t, name), name)
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func openShared(t testing.TB, name string) *os.File {
	file, err := os.Open(testenv.Shared(t, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}
