package mock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

// account counts how tool calls were answered.
type account struct {
	mu                sync.Mutex
	answered, refused int64
	gaps              map[string]int64 // by listed tool
}

func (a *account) add(count *int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	*count++
}

func (a *account) addGap(tool string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.gaps == nil {
		a.gaps = map[string]int64{}
	}
	a.gaps[tool]++
}

// Summary says how the tool calls so far were answered, and which tools had gaps. It is empty if there were no calls.
func (s *Server) Summary() string {
	const fewTools = 10
	a := &s.account
	a.mu.Lock()
	defer a.mu.Unlock()
	tools := slices.SortedFunc(maps.Keys(a.gaps), func(x, y string) int {
		return cmp.Or(cmp.Compare(a.gaps[y], a.gaps[x]), cmp.Compare(x, y))
	})
	var gaps int64
	for i, tool := range tools {
		gaps += a.gaps[tool]
		tools[i] = fmt.Sprintf("%s (%d)", tool, a.gaps[tool])
	}
	calls := a.answered + a.refused + gaps
	if calls == 0 {
		return ""
	}
	summary := fmt.Sprintf("%s: %s answered from the recording, %s refused as invalid, %s in the mirror",
		wording.Count(calls, "call"), wording.Number(a.answered), wording.Number(a.refused), wording.Count(gaps, "gap"))
	if gaps > 0 {
		summary += ": " + wording.List(tools, fewTools)
	}
	return summary
}
