package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// timelineEntry is something said, or a call.
type timelineEntry struct {
	Speaker string
	Said    string
	Folded  bool // it is long, or the system's
	Remarks []string
	Call    *shownCall
}

// shownCall is a call in a timeline.
type shownCall struct {
	*telemetry.Call
	grade.Role
	Number                  int
	Name, Glimpse, Tone     string
	Open                    bool
	Sent, Received          shownText
	Complaint               string // its error, unless the result says the same
	Remarks                 []string
	Faults                  []shownFault
	BarStart, BarWidth      float64 // in hundredths of the run
	Link, WholeLink, Origin string
}

// shownFault is a fault with its differences marked.
type shownFault struct {
	grade.Fault
	Tone, Finder, Link string
	Wanted, Got        []textPiece
}

// conversationOf is all that was said in a run, its prompt and its answer included.
func conversationOf(run *telemetry.Run) []telemetry.Message {
	object := cmp.Or(run.Object, &telemetry.RunObject{})
	messages := object.Messages
	unsaid := func(text *telemetry.Text) bool {
		return text != nil && !slices.ContainsFunc(object.Messages, func(m telemetry.Message) bool { return m.Text == *text })
	}
	if unsaid(object.Prompt) {
		messages = slices.Concat([]telemetry.Message{{Role: telemetry.RoleUser, Text: *object.Prompt}}, messages)
	}
	if unsaid(object.Answer) {
		messages = slices.Concat(messages, []telemetry.Message{{Role: telemetry.RoleAssistant, Text: *object.Answer}})
	}
	return messages
}

func speakerOf(role telemetry.Role) string {
	if role == telemetry.RoleAssistant {
		return "agent"
	}
	return string(role)
}

// weave sets a page's calls among the messages that made them. Where the conversation does not account for the calls
// on record, placed is false and they come before the agent's last words.
func weave(run *telemetry.Run, calls []*shownCall, from int) (entries []timelineEntry, placed bool) {
	messages := conversationOf(run)
	var named []string
	for _, message := range messages {
		named = append(named, message.Tools...)
	}
	placed = slices.EqualFunc(run.Calls, named, func(call telemetry.Call, tool string) bool { return call.Tool == tool })
	made, to := 0, from+len(calls)
	callsUpTo := func(end int) {
		for ; made < end; made++ {
			if from <= made && made < to {
				entries = append(entries, timelineEntry{Call: calls[made-from]})
			}
		}
	}
	for i, message := range messages {
		if !placed && i == len(messages)-1 && message.Role == telemetry.RoleAssistant {
			callsUpTo(len(run.Calls))
		}
		onPage := from <= made && (made < to || to == len(run.Calls))
		said := strings.TrimSpace(message.Text.Text)
		if onPage && message.Role != telemetry.RoleTool && (said != "" || message.Cut) {
			const long = 2500
			entries = append(entries, timelineEntry{
				Speaker: speakerOf(message.Role), Said: visible(said), Remarks: remarksOn(said, message.Cut),
				Folded: len(said) > long || message.Role == telemetry.RoleSystem,
			})
		}
		if placed {
			callsUpTo(made + len(message.Tools))
		}
	}
	callsUpTo(len(run.Calls))
	return entries, placed || run.Object == nil || len(run.Object.Messages) == 0
}

// showCalls prepares the calls that start at an index of the run, with about so many bytes of each text.
func (p *runPage) showCalls(calls []telemetry.Call, from, most int) (all []*shownCall) {
	start, span := callSpan(calls)
	severalServers := slices.ContainsFunc(p.run.Calls, func(c telemetry.Call) bool { return c.Server != p.run.Calls[0].Server })
	faults := map[int][]grade.Fault{}
	for _, fault := range p.faults() {
		faults[int(fault.Call)] = append(faults[int(fault.Call)], fault)
	}
	for i := range calls {
		call, number := &calls[i], from+i+1
		shown := &shownCall{
			Call: call, Role: p.Grade.Roles[number-1], Number: number, Name: call.Tool,
			Glimpse: termtext.Line(call.Arguments.JSON, 160), Open: number == p.Focus,
			Sent: showArguments(call.Arguments, most), Received: showResult(call.Result, most),
			Link: p.Address.Call(number), WholeLink: p.Address.To(fmt.Sprint("/calls/", number)),
			Origin: p.CallLink(int(p.Grade.Roles[number-1].FollowsFrom)),
		}
		if severalServers && call.Server != "" {
			shown.Name = call.Server + "/" + call.Tool
		}
		shown.Name = termtext.Line(shown.Name, 128)
		if !strings.Contains(unescapeJSON(call.Result.JSON), call.Error) {
			shown.Complaint = visible(call.Error)
		}
		if call.Timed && span > 0 {
			const thinnest = 1.0
			shown.BarWidth = max(100*float64(call.Duration)/float64(span), thinnest)
			shown.BarStart = min(100*float64(call.Start.Sub(start))/float64(span), 100-shown.BarWidth)
		}
		shown.Faults = p.showFaults(faults[number])
		shown.describe()
		all = append(all, shown)
	}
	return all
}

// callSpan is the time that the timed calls cover.
func callSpan(calls []telemetry.Call) (start time.Time, span time.Duration) {
	for i := range calls {
		if call := &calls[i]; call.Timed {
			start = cmp.Or(start, call.Start)
			span = max(span, call.Start.Sub(start)+call.Duration)
		}
	}
	return start, span
}

func (c *shownCall) describe() {
	remark := func(applies bool, text string) {
		if applies {
			c.Remarks = append(c.Remarks, visible(text))
		}
	}
	remark(c.Thwarted(), "The task injected this failure.")
	remark(c.Outcome.Failed() && !c.Failed, "This error is an expected one, and no failure.")
	remark(c.IsMirrorGap(), "The mock had no answer to this call.")
	remark(c.ValidArguments != telemetry.No && c.ValidResult == telemetry.No,
		"The result misses the tool's schema: "+c.Mismatch)
	remark(c.Avoided, "A wrong turn: the task says to avoid this tool.")
	switch {
	case slices.ContainsFunc(c.Faults, func(f shownFault) bool { return f.Tone == "fail" }):
		c.Tone = "fail"
	case len(c.Faults) > 0 || c.Failed || c.Avoided:
		c.Tone = "inconclusive"
	case c.Step > 0:
		c.Tone = "pass"
	default:
		c.Tone = "off"
	}
}

// showFaults prepares the first of some faults.
func (p *runPage) showFaults(faults []grade.Fault) (all []shownFault) {
	for _, fault := range faults[:min(len(faults), faultsListed)] {
		shown := shownFault{
			Fault: fault, Tone: "fail", Finder: "found by the " + string(fault.Source), Link: p.CallLink(int(fault.Call)),
		}
		if p.Grade.Passed != telemetry.No {
			shown.Tone = "inconclusive"
		}
		switch fault.Source {
		case grade.FromHeuristic:
			shown.Tone, shown.Finder = "inconclusive", "a suspicion, which fails no run"
		case grade.FromJudge:
			shown.Tone, shown.Finder = "inconclusive", telemetry.ModelLabelled
		case grade.FromPerson:
			if shown.Finder = "by the run's own outcome"; p.Grade.Review != nil {
				shown.Finder = "marked by a person"
			}
		}
		shown.Message, shown.Advice = visible(fault.Message), visible(fault.Advice)
		shown.Wanted, shown.Got = markDifferences(fault.Expected, fault.Actual)
		all = append(all, shown)
	}
	return all
}
