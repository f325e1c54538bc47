package benchmark

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/jsonfile"
)

type tau2Task struct {
	ID       text `json:"id"`
	Scenario struct {
		Persona      string       `json:"persona"`
		Instructions instructions `json:"instructions"`
	} `json:"user_scenario"`
	Ticket       string    `json:"ticket"`
	InitialState *struct{} `json:"initial_state"`
	Criteria     struct {
		Actions       []tau2Action      `json:"actions"`
		Communicate   []text            `json:"communicate_info"`
		StateChecks   []json.RawMessage `json:"env_assertions"`
		JudgedByModel []json.RawMessage `json:"nl_assertions"`
		Basis         []string          `json:"reward_basis"`
	} `json:"evaluation_criteria"`
}

type tau2Action struct {
	Requestor string    `json:"requestor"`
	Name      string    `json:"name"`
	Arguments arguments `json:"arguments"`
	Compared  []string  `json:"compare_args"` // nil for all
}

// instructions are what the simulated user is told: these fields, or one text.
type instructions struct {
	Domain  string `json:"domain"`
	Reason  string `json:"reason_for_call"`
	Known   string `json:"known_info"`
	Unknown string `json:"unknown_info"`
	Manner  string `json:"task_instructions"`
	whole   string
}

func (i *instructions) UnmarshalJSON(data []byte) error {
	type fields instructions
	if data[0] == '"' {
		return json.Unmarshal(data, &i.whole)
	}
	return json.Unmarshal(data, (*fields)(i))
}

func (task *tau2Task) brief() string {
	told := task.Scenario.Instructions
	var paragraphs []string
	for _, part := range [][2]string{
		{"Who you are: ", task.Scenario.Persona}, {"", told.whole}, {"Why you call: ", told.Reason},
		{"What you know: ", told.Known}, {"What you do not know: ", told.Unknown}, {"How to go about it: ", told.Manner},
	} {
		if said := strings.TrimSpace(part[1]); said != "" {
			paragraphs = append(paragraphs, part[0]+said)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// rewards reports whether a kind of check counts towards the reward.
func (task *tau2Task) rewards(kind string) bool {
	if task.Criteria.Basis == nil {
		return kind == "DB" || kind == "COMMUNICATE"
	}
	return slices.Contains(task.Criteria.Basis, kind)
}

func (t *Tasks) tau2Draft(o jsonfile.Object) (*draft, error) {
	var task tau2Task
	if err := o.Decode(&task); err != nil {
		return nil, err
	}
	d, criteria := &draft{benchmark: "tau2-bench", ID: string(task.ID), User: task.brief()}, &task.Criteria
	if d.User == "" {
		d.Prompt = task.Ticket
	}
	if domain := task.Scenario.Instructions.Domain; domain != "" {
		d.Tags = map[string]string{"domain": domain}
	}
	for _, action := range criteria.Actions {
		if action.Compared != nil && !task.rewards("DB") { // the final state depends on every argument
			maps.DeleteFunc(action.Arguments, func(key string, _ any) bool { return !slices.Contains(action.Compared, key) })
		}
		switch {
		case action.Requestor == "user":
			d.lose(true, "the simulated user's own actions are not checked")
		case !task.rewards("ACTION") && t.Reads(action.Name):
			d.lose(true, lostReads)
		default:
			d.expect(action.Name, action.Arguments)
		}
	}
	if task.rewards("COMMUNICATE") {
		d.Answer.Contains = criteria.Communicate
	}
	d.lose(len(criteria.JudgedByModel) > 0, "nl_assertions are not checked, since they need judgement")
	d.lose(len(criteria.StateChecks) > 0, "env_assertions are not checked, since they run inside the benchmark")
	d.lose(task.InitialState != nil, "initial_state is not set up")
	return d, nil
}
