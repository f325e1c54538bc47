package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/flow"
	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// timeline writes the calls among the messages that made them. Where the conversation does not account for the
// calls on record, it writes the two apart.
func (p *runPage) timeline() {
	var object telemetry.RunObject
	if p.run.Object != nil {
		object = *p.run.Object
	}
	calls := p.callRows()
	woven := flow.Placed(p.run.Calls, object.Messages)
	g := &grid{indent: "  ", align: "rlrl"}
	p.addSpeech(g, "user", object.Prompt)
	for _, message := range object.Messages {
		switch message.Role {
		case telemetry.RoleUser:
			p.addSpeech(g, "user", &message.Text)
		case telemetry.RoleAssistant:
			p.addSpeech(g, "agent", &message.Text)
		case telemetry.RoleSystem:
			if p.width == 0 {
				p.addSpeech(g, "system", &message.Text)
			}
		}
		if n := len(message.Tools); woven {
			g.rows, calls = append(g.rows, slices.Concat(calls[:n]...)...), calls[n:]
		}
	}
	if len(object.Messages) > 0 && len(calls) > 0 {
		g.add(piece{"Calls, which the conversation above does not place", inkBold})
	}
	g.rows = append(g.rows, slices.Concat(calls...)...)
	p.addSpeech(g, "agent", object.Answer)
	if len(g.rows) > 0 {
		p.line()
		p.grid(g)
	}
}

func (p *runPage) addSpeech(g *grid, speaker string, said *telemetry.Text) {
	if said == nil || strings.TrimSpace(said.Text) == "" && !said.Cut {
		return
	}
	lines := []string{strings.Join(strings.Fields(recorded(said.Text, said.Cut)), " ")}
	if p.width == 0 {
		lines = strings.Split(recorded(said.Text, said.Cut), "\n")
	}
	for _, line := range lines {
		g.add(piece{}, piece{speaker, inkFaint}, piece{}, piece{p.short(line), inkFaint})
		speaker = ""
	}
}

func recorded(text string, cut bool) string {
	switch {
	case cut && text == "":
		return "(not kept)"
	case cut:
		return text + " (cut)"
	}
	return text
}

// callRows returns the rows of each call: the call, what came back, and what it meant for the grade.
func (p *runPage) callRows() [][][]piece {
	faults := map[grade.CallNumber][]grade.Fault{}
	for _, fault := range slices.Concat(p.grade.Faults, p.grade.JudgedFaults()) {
		faults[fault.Call] = append(faults[fault.Call], fault)
	}
	severalServers := slices.ContainsFunc(p.run.Calls, func(c telemetry.Call) bool { return c.Server != p.run.Calls[0].Server })
	all := make([][][]piece, len(p.run.Calls))
	for i := range p.run.Calls {
		call, role := &p.run.Calls[i], p.grade.Roles[i]
		name, took := call.Tool, ""
		if severalServers && call.Server != "" {
			name = call.Server + "/" + name
		}
		if call.Timed {
			took = wording.Seconds(call.Duration.Seconds())
		}
		all[i] = [][]piece{{
			{strconv.Itoa(i + 1), inkBold}, outcomeWord(call, role), {took, inkFaint},
			{p.short(name + " " + recorded(call.Arguments.JSON, call.Arguments.Cut)), inkBold},
		}}
		for _, note := range p.callNotes(call, role, faults[grade.CallNumber(i+1)]) {
			all[i] = append(all[i], []piece{{}, {}, {}, {"  " + p.short(note.text), note.ink}})
		}
	}
	return all
}

func outcomeWord(call *telemetry.Call, role grade.Role) piece {
	switch {
	case call.Outcome == telemetry.OK:
		return piece{string(call.Outcome), inkGreen}
	case role.Failed:
		return piece{string(call.Outcome), inkRed}
	}
	return piece{string(call.Outcome), inkYellow}
}

func (p *runPage) callNotes(call *telemetry.Call, role grade.Role, faults []grade.Fault) (notes []piece) {
	if reply := cmp.Or(call.Error, p.resultText(call.Result)); reply != "" {
		notes = append(notes, unstyled("→ "+reply))
	}
	if call.Outcome.Failed() && !role.Failed {
		notes = append(notes, piece{"! an expected error, and no failure", inkYellow})
	}
	if call.KnownTool == telemetry.No {
		notes = append(notes, piece{"! the server does not list this tool", inkYellow})
	}
	if call.ValidArguments == telemetry.No {
		notes = append(notes, piece{"! the arguments miss the tool's schema: " + call.Mismatch, inkYellow})
	} else if call.ValidResult == telemetry.No {
		notes = append(notes, piece{"! the result misses the tool's schema: " + call.Mismatch, inkYellow})
	}
	if role.Avoided {
		notes = append(notes, piece{"! a wrong turn: the task says to avoid this tool", inkYellow})
	}
	if role.Step > 0 {
		notes = append(notes, piece{fmt.Sprintf("✓ expected call %d of %d", role.Step, len(p.grade.Task.Expect)), inkGreen})
	}
	if role.FollowsFrom > 0 {
		notes = append(notes, piece{fmt.Sprintf("✗ follows from call %d", role.FollowsFrom), inkRed})
	}
	for _, fault := range faults {
		switch fault.Source {
		case grade.FromSchema: // said above
		case grade.FromHeuristic, grade.FromJudge:
			notes = append(notes, piece{"? " + fault.Message, inkYellow})
		default:
			notes = append(notes, piece{"✗ " + fault.Message, inkRed})
		}
	}
	return notes
}

func (p *runPage) resultText(result telemetry.Payload) string {
	if result.Cut || result.JSON == "" {
		return recorded(result.JSON, result.Cut)
	}
	if p.width == 0 {
		return cmp.Or(match.OutputText(result), result.JSON)
	}
	return cmp.Or(match.OutputText(result), "(no text)")
}
