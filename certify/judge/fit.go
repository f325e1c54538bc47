package judge

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

const (
	// narrowest is the length under which a text says too little to be worth its place.
	narrowest = 120
	// What was said holds the request and the policy, so it keeps so many times the length of a result.
	speechWeight = 4
)

// fit writes the record in at most room bytes. It shortens the longest texts first. If that is not enough, it leaves
// out the tools at the end of the list and the steps in the middle of the run.
func (r record) fit(room int) (text string, cut bool) {
	if text = encode(r); len(text) <= room {
		return text, false
	}
	for width := room; width > narrowest; width = width * 3 / 4 {
		if text = encode(r.shortened(width)); len(text) <= room {
			return text, true
		}
	}
	r = r.shortened(narrowest)
	for len(r.Tools) > 0 && len(encode(r.Tools)) > room/3 {
		kept := len(r.Tools) * 3 / 4
		r.Tools, r.ToolsLeftOut = r.Tools[:kept], r.ToolsLeftOut+len(r.Tools)-kept
	}
	text = encode(r)
	for ends := len(r.Steps) * 3 / 8; len(text) > room; ends = ends * 3 / 4 {
		if text = encode(r.withEnds(ends)); ends == 0 {
			break
		}
	}
	return text, true
}

func (r record) shortened(width int) record {
	r.Tools, r.Steps = slices.Clone(r.Tools), slices.Clone(r.Steps)
	for i := range r.Tools {
		t := &r.Tools[i]
		t.Description, t.Parameters = shorten(t.Description, width), shorten(t.Parameters, width)
	}
	for i := range r.Steps {
		s := &r.Steps[i]
		s.Text, s.Tool = shorten(s.Text, speechWeight*width), shorten(s.Tool, width)
		s.Arguments, s.Result = shorten(s.Arguments, width), shorten(s.Result, width)
	}
	return r
}

// shorten keeps the end as well as the start, since totals and conclusions come last.
func shorten[T ~string](text T, width int) T {
	if len(text) <= width+len(cutMark) {
		return text
	}
	tail := width / 4
	return T(strings.ToValidUTF8(string(text[:width-tail]+cutMark+text[len(text)-tail:]), ""))
}

// withEnds keeps so many steps at each end, and names the tools that were called between them.
func (r record) withEnds(n int) record {
	const few = 20
	middle := r.Steps[n : len(r.Steps)-n]
	called := map[string]bool{}
	for _, s := range middle {
		if s.Call > 0 {
			called[s.Tool] = true
		}
	}
	gap := step{LeftOut: wording.Count(int64(len(middle)), "step")}
	if len(called) > 0 {
		gap.LeftOut += ", with calls to " + wording.List(slices.Sorted(maps.Keys(called)), few)
	}
	r.Steps = slices.Concat(r.Steps[:n], []step{gap}, r.Steps[len(r.Steps)-n:])
	return r
}
