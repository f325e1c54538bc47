package certify

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/stats"
	"github.com/mcpcert/mcpcert/certify/suite"
)

// Results are what a certificate must carry to serve as a baseline once its runs are gone.
type Results struct {
	Tasks []TaskResult          `json:"tasks"` // of the suite, that ran
	Rates map[string]RateResult `json:"rates"` // by metric
	Tools []ToolDigest          `json:"tools"`
}

// TaskResult is one task, with a trial that passed and one that failed.
type TaskResult struct {
	Task      string `json:"task"`
	Digest    string `json:"digest"` // of all that it says but its tags
	Runs      int64  `json:"runs"`
	PassedRun string `json:"passed_run,omitempty"`
	FailedRun string `json:"failed_run,omitempty"`
}

// RateResult is a rate, split into what can be paired and what cannot.
type RateResult struct {
	Tasks TaskCounts `json:"tasks,omitempty"` // in the order of Results.Tasks
	Other Sums       `json:"other,omitzero"`  // of the runs that have no task of the suite
}

// Sums are Hits of N observations. Squares sums the square of each run's part of N.
type Sums struct {
	Hits    float64 `json:"hits"`
	N       float64 `json:"n"`
	Squares float64 `json:"squares"`
}

// TaskCount is Hits of N observations in one task's trials, and how many more could not be told.
type TaskCount struct{ Hits, N, Unknown int64 }

// TaskCounts are written on one line, as in "3/4 0/4 1/2+2".
type TaskCounts []TaskCount

// MarshalText writes the counts.
func (t TaskCounts) MarshalText() ([]byte, error) {
	words := make([]string, len(t))
	for i, count := range t {
		words[i] = count.word()
	}
	return []byte(strings.Join(words, " ")), nil
}

func (c TaskCount) word() string {
	if c.Unknown > 0 {
		return fmt.Sprintf("%d/%d+%d", c.Hits, c.N, c.Unknown)
	}
	return fmt.Sprintf("%d/%d", c.Hits, c.N)
}

// UnmarshalText reads what MarshalText wrote.
func (t *TaskCounts) UnmarshalText(text []byte) error {
	*t = nil
	for word := range strings.FieldsSeq(string(text)) {
		var c TaskCount
		_, _ = fmt.Sscanf(word, "%d/%d+%d", &c.Hits, &c.N, &c.Unknown) // writing it again is the stricter check
		if c.word() != word || c.Hits < 0 || c.Hits > c.N || max(c.N, c.Unknown) > mostCounted {
			return fmt.Errorf("%.40q is not a count such as 3/4", word)
		}
		*t = append(*t, c)
	}
	return nil
}

func (a *assessment) results() *Results {
	results := &Results{Tasks: []TaskResult{}, Rates: map[string]RateResult{}, Tools: a.listed.digests()}
	for _, task := range a.tasks {
		noted := a.graded.ledger.tasks[task.Task]
		results.Tasks = append(results.Tasks, TaskResult{
			Task: task.ID, Digest: taskDigest(*task.Task), Runs: noted.runs,
			PassedRun: noted.passedRun, FailedRun: task.passed.run,
		})
	}
	for name, m := range a.metrics {
		// pass^K follows from the tasks' trials.
		if _, isPassK := trialsOf(name); m.Unit == Rate && m.Value != nil && !isPassK {
			results.Rates[name] = a.split(m)
		}
	}
	return results
}

func (a *assessment) split(m Metric) (rate RateResult) {
	other := m.share()
	for i, task := range a.tasks {
		var count TaskCount
		if calls, ofCalls := a.graded.ledger.tasks[task.Task].calls[m.Name]; ofCalls {
			count = TaskCount{Hits: int64(calls.Hits), N: int64(calls.N)}
			other.Squares -= calls.Squares
		} else if len(m.byTask) == len(a.tasks) {
			count = TaskCount{m.byTask[i].hits, m.byTask[i].n, m.byTask[i].unknown}
			other.Squares -= float64(count.N * count.N)
		} else {
			break
		}
		other.Hits, other.N = other.Hits-float64(count.Hits), other.N-float64(count.N)
		rate.Tasks = append(rate.Tasks, count)
	}
	if other.N > 0 { // runs may have come in between the tally and the grading
		rate.Other = Sums{min(max(other.Hits, 0), other.N), other.N, min(max(other.Squares, other.N), other.N*other.N)}
	}
	return rate
}

// share returns the counts behind a rate that was measured.
func (m Metric) share() stats.Share {
	n := float64(m.N)
	return stats.Share{Hits: math.Round(*m.Value * n), N: n, Squares: math.Round(n * n / max(m.EffectiveSize, 1))}
}

// whole is all of the rate, with each task as one cluster.
func (r RateResult) whole() stats.Share {
	share := stats.Share(r.Other)
	for _, count := range r.Tasks {
		share.Add(float64(count.Hits), float64(count.N))
	}
	return share
}

func taskDigest(task suite.Task) string {
	task.Tags = nil
	return shortDigest(task)
}

func shortDigest(value any) string {
	data, _ := json.Marshal(value) // all that is digested was read from JSON or YAML
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}
