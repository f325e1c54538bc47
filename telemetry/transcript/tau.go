package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// trial is what the results of tau-bench and tau2-bench have in common.
type trial struct {
	Task   value `json:"task_id"`
	Number value `json:"trial"`
}

// tauResult is an item of tau-bench's result file. Its only cost is the simulated user's, and it has no times.
type tauResult struct {
	trial
	Reward value `json:"reward"`
	Info   struct {
		Reward value `json:"reward_info"`
	} `json:"info"`
	Messages []value `json:"traj"`
}

func parseTau(o jsonfile.Object, labels telemetry.Labels) (*Run, error) {
	var result tauResult
	if err := o.Decode(&result); err != nil {
		return nil, err
	}
	run := &Run{Labels: labels, Format: TauBench, Line: o.Line}
	if err := run.converse(o, result.Messages, (&tauTalk{}).add); err != nil {
		return nil, err
	}
	var err error
	if run.Object.Passed, err = result.Reward.reward(); err != nil {
		return nil, o.ErrorAt(0, err)
	}
	// A run that crashed or ran out of steps is never rewarded in detail.
	run.Object.Finished = new(!result.Info.Reward.absent() || run.Object.Passed == telemetry.Yes)
	course, _ := json.Marshal(run.Object.Messages) // cannot fail on strings
	if err := result.name(run, course); err != nil {
		return nil, o.ErrorAt(0, err)
	}
	return run, nil
}

// converse gives the run the conversation that add makes of messages, which are parts of o.
func (r *Run) converse(o jsonfile.Object, messages []value, add func(*conversation, value) error) error {
	talk := conversation{messages: []telemetry.Message{}}
	for i, text := range messages {
		if err := add(&talk, text); err != nil {
			return o.Inner(text).ErrorAt(0, fmt.Errorf("message %d: %w", i+1, jsonfile.InPlainWords(err)))
		}
	}
	r.Object.Messages, r.Calls = talk.messages, talk.calls
	return nil
}

// name gives the run its task and its id. Every sitting of a benchmark numbers its trials from 0, so the id ends in a
// digest of the labels and of what tells this run from another sitting's.
func (t trial) name(run *Run, distinction []byte) (err error) {
	if run.Task, err = t.Task.whole().label(); err != nil {
		return fmt.Errorf(`"task_id" %w`, err)
	}
	if strings.TrimSpace(run.Task) == "" {
		return errors.New(`"task_id" is missing or empty`)
	}
	number := cmp.Or(t.Number.whole().text(), "0")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%s", run.Agent, run.Release, run.Task, number, distinction))
	run.Run = fmt.Sprintf("%s-%s-%s-%x", run.Release, run.Task, number, sum[:4])
	return nil
}

// reward is a pass at 1, within the tolerance that both benchmarks allow.
func (v value) reward() (telemetry.Fact, error) {
	if v.absent() {
		return telemetry.NotKnown, nil
	}
	reward, ok := v.amount(math.MaxFloat64)
	if !ok {
		return telemetry.NotKnown, fmt.Errorf(`"reward" %w`, v.isNot("a number, 0 or more"))
	}
	return telemetry.FactOf(math.Abs(reward-1) <= 1e-6), nil
}

// tauTalk reads tau-bench's messages. Its "act" and "react" agents write each call as text after "Action:", and get
// the result in a message of the user's.
type tauTalk struct{ acted bool }

func (t *tauTalk) add(talk *conversation, text value) error {
	var m message
	if err := json.Unmarshal(text, &m); err != nil {
		return err
	}
	said := m.Content.text()
	if output, found := strings.CutPrefix(said, "API output: "); found && t.acted && m.Role == "user" {
		m.Role, m.Content, said = "tool", quoted(output), output
	}
	t.acted = m.Role == "assistant" && len(m.ToolCalls) == 0 && readAction(&m, said)
	if m.Role == "tool" && (strings.HasPrefix(said, "Error") || strings.HasPrefix(said, "Unknown action ")) {
		m.IsError = value("true")
	}
	return talk.add(&m)
}

// readAction rewrites a message that ends in an action, and reports whether that calls a tool. The thoughts before
// it never reach the user.
func readAction(m *message, said string) bool {
	const mark = "Action:"
	at := strings.LastIndex(said, mark)
	var action function
	if at < 0 || json.Unmarshal([]byte(said[at+len(mark):]), &action) != nil || action.Name == "" {
		return false
	}
	if action.Name != "respond" {
		m.Content, m.FunctionCall = nil, &action
		return true
	}
	var reply part
	_ = json.Unmarshal(action.Arguments, &reply) // with no arguments it says nothing
	m.Content = reply.Content
	return false
}
