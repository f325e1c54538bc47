package certify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Part is how some of the graded runs fared.
type Part struct {
	Runs     int64           `json:"runs"`
	Passed   int64           `json:"passed"`
	PassRate float64         `json:"pass_rate"`
	Fault    grade.FaultType `json:"fault,omitempty"` // the commonest first fault of those that failed
	Run      string          `json:"run,omitempty"`   // the first that failed

	faults map[grade.FaultType]int64
}

// Breakdown is the graded runs by their tags, and by how many servers they needed.
type Breakdown struct {
	ByTag map[string]map[string]*Part `json:"by_tag"` // by name, then value
	// TagsLeftOut have too many values to say anything, as ids do, or came after too many other tags.
	TagsLeftOut    []string `json:"tags_left_out,omitempty"`
	OneServer      *Part    `json:"one_server"`
	SeveralServers *Part    `json:"several_servers"`
}

// These keep a certificate small, whatever the runs are tagged with.
const (
	mostTags      = 20
	mostTagValues = 50
	longestTag    = 100
)

func (b *Breakdown) add(run *telemetry.Run, result grade.Grade) {
	hasOutcome := run.Object != nil && run.Object.Passed != telemetry.NotKnown
	if result.Passed == telemetry.NotKnown || result.Task == nil && !hasOutcome {
		return // a rule can fail such a run, but nothing can pass it
	}
	tags := result.Tags(run)
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		if values := b.valuesOf(shortTag(name), shortTag(tags[name])); values != nil {
			values[shortTag(tags[name])] = values[shortTag(tags[name])].with(run.Run, result)
		}
	}
	switch servers := serversOf(run, result); {
	case servers == 1:
		b.OneServer = b.OneServer.with(run.Run, result)
	case servers > 1:
		b.SeveralServers = b.SeveralServers.with(run.Run, result)
	}
}

func shortTag(text string) string { return strings.ToValidUTF8(text[:min(len(text), longestTag)], "") }

// valuesOf returns a tag's parts if they have room for the value, and else gives up on the tag.
func (b *Breakdown) valuesOf(name, value string) map[string]*Part {
	values, known := b.ByTag[name]
	switch {
	case known && (values[value] != nil || len(values) < mostTagValues):
		return values
	case slices.Contains(b.TagsLeftOut, name):
	case known || len(b.ByTag)+len(b.TagsLeftOut) >= mostTags:
		if delete(b.ByTag, name); known || len(b.TagsLeftOut) < mostTags {
			b.TagsLeftOut = append(b.TagsLeftOut, name)
		}
	default:
		b.ByTag[name] = map[string]*Part{}
		return b.ByTag[name]
	}
	return nil
}

// serversOf counts the servers that a run called, or that its task names if those are more: a run that failed to
// reach its second server is no run on one.
func serversOf(run *telemetry.Run, result grade.Grade) int {
	called, named := map[string]bool{}, map[string]bool{}
	for i := range run.Calls {
		called[run.Calls[i].Server] = true
	}
	if result.Task != nil {
		for _, step := range result.Task.Expect {
			if tool := string(step.Tool[0]); len(step.Tool) == 1 && !strings.Contains(tool, "*/") {
				named[tool[:max(strings.LastIndex(tool, "/"), 0)]] = true
			}
		}
	}
	delete(called, "")
	delete(named, "")
	return max(len(called), len(named))
}

// with counts one more run. A nil part has none yet.
func (p *Part) with(run string, result grade.Grade) *Part {
	if p == nil {
		p = &Part{faults: map[grade.FaultType]int64{}}
	}
	if p.Runs++; result.Passed == telemetry.Yes {
		p.Passed++
	} else {
		fault := result.Faults[0].Type
		if p.faults[fault]++; p.faults[fault] > p.faults[p.Fault] || p.Fault == "" {
			p.Fault = fault
		}
		p.Run = cmp.Or(p.Run, run)
	}
	p.PassRate = float64(p.Passed) / float64(p.Runs)
	return p
}
