//go:build !race

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

// faultedRun is what this test reads of runs --format json.
type faultedRun struct {
	Run, Task, Outcome string
	Passed             *bool
	Faults             []grade.Fault
}

// The figures of docs/faults.md. Run with -v to see them.
func TestFaultsOfPublicRuns(t *testing.T) {
	data := testenv.Shared(t, "data")
	fired, outcomes := map[grade.Heuristic][2]int{}, [2]int{}
	for _, set := range []struct{ runs, tools, suite string }{
		{"airline/gpt-4o.jsonl", "airline", "airline/suite.json"},
		{"retail/gemini-3-flash.jsonl retail/gpt-5-mini.jsonl retail/gpt-5-nano.jsonl", "retail", "retail/suite.json"},
		{"raw/tau2-bench-airline.json", "airline", ""},
		{"raw/agentrx-runs.json", "retail", ""},
	} {
		alone, graded := gradePublic(t, data, set.runs, filepath.Join(data, set.tools, "tools.json"), set.suite)
		for _, run := range alone {
			failed := slices.Index([]string{"pass", "fail"}, run.Outcome)
			outcomes[failed]++
			for _, heuristic := range heuristicsOf(run) {
				counts := fired[heuristic]
				counts[failed]++
				fired[heuristic] = counts
			}
		}
		for _, run := range graded {
			explained := slices.ContainsFunc(run.Faults, func(f grade.Fault) bool { return f.Source == grade.FromTask })
			if (run.Outcome == "fail" || run.Passed != nil && !*run.Passed) && !explained {
				t.Errorf("%s failed, and has the faults %+v", run.Run, run.Faults)
			}
		}
		if strings.Contains(set.runs, "agentrx") {
			same(t, "landings with a suite", landings(t, data, graded),
				landed{Absent: 2, Runs: 27, RunsHit: 7, RootCausesHit: 5, Failures: 37, FailuresHit: 7, FailuresOnCalls: 19})
			same(t, "landings with none", landings(t, data, alone),
				landed{Absent: 2, Runs: 27, Failures: 37, FailuresOnCalls: 19})
		}
	}
	same(t, "runs that passed and failed", outcomes, [2]int{359, 303})
	same(t, "runs in which each heuristic fires", fired, map[grade.Heuristic][2]int{
		grade.UnsuppliedID: {9, 10}, grade.UnsuppliedIDInAnswer: {1, 0}, grade.ForeignID: {0, 1}, grade.FailingLoop: {0, 5},
		"any": {10, 16},
	})
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	t.Logf("%s: %+v", what, got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s differ from docs/faults.md:\n%s", what, diff)
	}
}

// heuristicsOf lists those that fired in a run, and "any" if one did.
func heuristicsOf(run faultedRun) (names []grade.Heuristic) {
	for _, fault := range run.Faults {
		if !fault.Certain() {
			names = append(names, fault.Heuristic, "any")
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// gradePublic imports runs, and grades them with no suite and with one. Where none is named, the runs' file has it.
func gradePublic(t *testing.T, data, files, tools, suite string) (alone, graded []faultedRun) {
	cli := newImporter(t, nil)
	var paths []string
	for file := range strings.FieldsSeq(files) {
		paths = append(paths, filepath.Join(data, file))
	}
	cli.want(0, "", "", "import --agent public --release public --tools "+tools+" "+strings.Join(paths, " "))
	path := filepath.Join(data, suite)
	if suite == "" {
		path = filepath.Join(t.TempDir(), "suite.yaml")
		if err := os.WriteFile(path, []byte(cli.want(0, "", "", "tasks import --tools "+tools+" "+paths[0])), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	read := func(flags string) (runs []faultedRun) {
		for line := range strings.Lines(cli.want(0, "", "", "runs --format json"+flags)) {
			runs = append(runs, faultedRun{})
			if err := json.Unmarshal([]byte(line), &runs[len(runs)-1]); err != nil {
				t.Fatal(err)
			}
		}
		return runs
	}
	return read(""), read(" --suite " + path)
}

// landed counts AgentRx's labelled runs, and the failures labelled in them.
type landed struct{ Absent, Runs, RunsHit, RootCausesHit, Failures, FailuresHit, FailuresOnCalls int }

func landings(t *testing.T, data string, runs []faultedRun) (count landed) {
	type failure struct {
		ID   int `json:"failure_id"`
		Step int `json:"step_number"`
	}
	var labels []struct {
		Task     int `json:"trajectory_id"`
		Failures []failure
		Root     failure `json:"root_cause"`
	}
	decodeFile(t, filepath.Join(data, "raw/agentrx-labels.json"), &labels)
	steps := callsByStep(t, data)
	for _, label := range labels {
		i := slices.IndexFunc(runs, func(r faultedRun) bool { return r.Task == fmt.Sprint(label.Task) })
		if i < 0 {
			count.Absent++
			continue
		}
		run, before := runs[i], count.FailuresHit
		for _, f := range label.Failures {
			calls := steps[label.Task][f.Step]
			count.Failures, count.FailuresOnCalls = count.Failures+1, count.FailuresOnCalls+min(len(calls), 1)
			if slices.ContainsFunc(run.Faults, func(ours grade.Fault) bool { return slices.Contains(calls, ours.Call) }) {
				if count.FailuresHit++; f.ID == label.Root.ID {
					count.RootCausesHit++
				}
			}
		}
		count.Runs, count.RunsHit = count.Runs+1, count.RunsHit+min(count.FailuresHit-before, 1)
	}
	return count
}

// callsByStep gives, for each run's messages by their number, the calls that one makes or answers.
func callsByStep(t *testing.T, data string) map[int]map[int][]grade.CallNumber {
	var raw []struct {
		Task int `json:"task_id"`
		Traj []struct {
			Role  string
			Index int
			Calls []json.RawMessage `json:"tool_calls"`
		}
	}
	decodeFile(t, filepath.Join(data, "raw/agentrx-runs.json"), &raw)
	all := map[int]map[int][]grade.CallNumber{}
	for _, run := range raw {
		steps := map[int][]grade.CallNumber{}
		var made, answered grade.CallNumber
		for _, message := range run.Traj {
			for range message.Calls {
				made++
				steps[message.Index] = append(steps[message.Index], made)
			}
			if message.Role == "tool" {
				answered++
				steps[message.Index] = append(steps[message.Index], answered)
			}
		}
		all[run.Task] = steps
	}
	return all
}

func decodeFile(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}
