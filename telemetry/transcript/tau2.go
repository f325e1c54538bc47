package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// tau2List is where a result file of tau2-bench keeps its runs.
const tau2List = "simulations"

// tau2File reads the parts of a result file of tau2-bench.
type tau2File struct {
	given   telemetry.Labels
	implied telemetry.Labels // the domain and the model

	// Runs wait while "info" may still follow them and name their labels.
	waiting     []jsonfile.Object
	waitingSize int
}

func (f *tau2File) take(o jsonfile.Object) ([]*Run, error) {
	labels := f.given.Or(f.implied)
	switch {
	case o.Part == jsonfile.Head:
		f.implied, f.waiting, f.waitingSize = telemetry.Labels{}, nil, 0
		return nil, f.readInfo(o)
	case o.Part == jsonfile.Tail:
		if err := f.readInfo(o); err != nil {
			return nil, err
		}
		return f.parseWaiting()
	case labels.Agent != "" && labels.Release != "":
		return one(f.parse(o))
	}
	o.Text = append([]byte(nil), o.Text...)
	if f.waiting, f.waitingSize = append(f.waiting, o), f.waitingSize+len(o.Text); f.waitingSize > jsonfile.MaxObjectSize {
		return f.parseWaiting()
	}
	return nil, nil
}

func (f *tau2File) readInfo(o jsonfile.Object) error {
	var file struct {
		Info struct {
			Agent struct {
				Model string `json:"llm"`
			} `json:"agent_info"`
			Environment struct {
				Domain string `json:"domain_name"`
			} `json:"environment_info"`
		} `json:"info"`
	}
	err := o.Decode(&file)
	f.implied = f.implied.Or(telemetry.Labels{Agent: file.Info.Environment.Domain, Release: file.Info.Agent.Model})
	return err
}

func (f *tau2File) parseWaiting() (runs []*Run, err error) {
	runs = make([]*Run, len(f.waiting))
	for i, o := range f.waiting {
		if runs[i], err = f.parse(o); err != nil {
			return nil, err
		}
	}
	f.waiting, f.waitingSize = nil, 0
	return runs, nil
}

type simulation struct {
	trial
	ID       value  `json:"id"`
	Start    value  `json:"start_time"`
	Duration value  `json:"duration"`
	Ending   string `json:"termination_reason"`
	Cost     value  `json:"agent_cost"`
	Reward   struct {
		Reward value `json:"reward"`
	} `json:"reward_info"`
	Messages []value   `json:"messages"`
	Ticks    []present `json:"ticks"`
}

func (f *tau2File) parse(o jsonfile.Object) (*Run, error) {
	var s simulation
	if err := o.Decode(&s); err != nil {
		return nil, err
	}
	run := &Run{Labels: f.given.Or(f.implied), Format: Tau2Bench, Line: o.Line}
	if err := s.describe(run); err != nil {
		return nil, o.ErrorAt(0, err)
	}
	return run, run.converse(o, s.Messages, addTau2Message)
}

func (s *simulation) describe(run *Run) (err error) {
	switch {
	case len(s.Messages) == 0 && len(s.Ticks) > 0:
		return errors.New(`this is a voice run, with "ticks" and no "messages"; only text runs can be imported`)
	case s.Ending == "":
		return errors.New(`"termination_reason" is missing or empty`)
	}
	object := &run.Object
	object.Finished = new(s.Ending == "user_stop" || s.Ending == "agent_stop")
	if object.Passed, err = s.Reward.Reward.reward(); err != nil {
		return err
	}
	if object.Time, err = optional("start_time", s.Start, value.localMoment); err != nil {
		return err
	}
	if object.Duration, err = optional("duration", s.Duration, value.duration); err != nil {
		return err
	}
	if object.Cost, err = optional("agent_cost", s.Cost, value.cost); err != nil {
		return err
	}
	return s.name(run, []byte(s.ID.text()))
}

func optional[T any](key string, v value, read func(value) (*T, error)) (field *T, err error) {
	if !v.absent() {
		if field, err = read(v); err != nil {
			return nil, fmt.Errorf("%q %w", key, err)
		}
	}
	return field, nil
}

// localMoment takes a time with no zone as UTC, so that a file gives the same runs on every machine.
func (v value) localMoment() (*time.Time, error) {
	if moment, err := quoted(v.text() + "Z").moment(); err == nil {
		return moment, nil
	}
	return v.moment()
}

// addTau2Message leaves out the simulated user's own calls, with their results.
func addTau2Message(talk *conversation, text value) error {
	var own struct {
		ID        value   `json:"id"`
		Error     value   `json:"error"`
		Requestor string  `json:"requestor"`
		Results   []value `json:"tool_messages"`
	}
	var m message
	if err := json.Unmarshal(text, &m); err != nil {
		return err
	}
	if err := json.Unmarshal(text, &own); err != nil {
		return err
	}
	for _, result := range own.Results {
		if err := addTau2Message(talk, result); err != nil {
			return err
		}
	}
	switch {
	case own.Results != nil, m.Role == "tool" && own.Requestor == "user":
		return nil
	case m.Role == "tool":
		m.ToolCallID, m.IsError = own.ID, own.Error
	case m.Role == "user" && len(m.ToolCalls) > 0:
		if m.ToolCalls = nil; m.Content.text() == "" {
			return nil
		}
	}
	return talk.add(&m)
}
