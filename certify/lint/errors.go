package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

// newestFailures is how many failed calls are read.
const newestFailures = 100_000

// errorKind is the calls to one tool that failed with one signature.
type errorKind struct {
	Ref
	signature string
}

type sighting struct {
	errorKind
	message, run string // of the newest
	calls        int64
}

// Errors examines what these tools said when recorded calls to them failed, and also returns how many such calls
// there were. A call belongs to the list of its server; a list or a call that names no server goes with any.
func Errors(ctx context.Context, store telemetry.Store, filter telemetry.Filter, lists []telemetry.ToolList,
) (found []Finding, calls int64, err error) {
	servers := map[string][]string{} // by tool
	for _, list := range lists {
		for _, tool := range list.Tools {
			servers[tool.Name] = append(servers[tool.Name], list.Server)
		}
	}
	var sightings []*sighting
	byKind := map[errorKind]*sighting{}
	query := telemetry.CallQuery{Filter: filter, CallMatch: telemetry.CallMatch{Failed: true}, Last: newestFailures}
	for call, err := range store.Calls(ctx, query) {
		if err != nil {
			return nil, 0, fmt.Errorf("reading failed calls: %w", err)
		}
		i := slices.IndexFunc(servers[call.Tool], func(s string) bool { return s == call.Server || s == "" || call.Server == "" })
		// The words of an unanswered call are the proxy's, and those of a mock may be its own.
		if i < 0 || call.Outcome.Unanswered() || call.Source == telemetry.Mock {
			continue
		}
		kind := errorKind{Ref{servers[call.Tool][i], call.Tool}, cmp.Or(call.Signature, call.Error)}
		if byKind[kind] == nil {
			byKind[kind] = &sighting{errorKind: kind}
			sightings = append(sightings, byKind[kind])
		}
		s := byKind[kind]
		s.message, s.run, s.calls, calls = call.Error, call.Run, s.calls+1, calls+1
	}
	slices.SortStableFunc(sightings, func(a, b *sighting) int { return cmp.Compare(b.calls, a.calls) })
	for _, s := range sightings {
		if severity, flaw := s.flaw(servers); flaw != "" {
			found = append(found, s.finding(severity, flaw))
		}
	}
	Sort(found)
	return found, calls, nil
}

func (s *sighting) finding(severity Severity, flaw string) Finding {
	return Finding{
		Server: s.Server, Tool: s.Tool, Check: unhelpfulError, Severity: severity, Run: s.run,
		Message: fmt.Sprintf("%s failed with %s: %.160q", wording.Count(s.calls, "call"), flaw, s.message),
		Fix:     "Say what was wrong and what to do next: the values that would do, the tool to call first, or when to retry.",
	}
}

const (
	// vagueWords can be said of any failure.
	vagueWords = " a an the error errors exception failed failure fail fails internal server unknown unexpected occurred " +
		"has was is something went wrong oops sorry request call tool execution executing calling operation bad invalid " +
		"input params parameters arguments mcp http status code with in while processing protocol undefined null none " +
		"object false success message detail "
	// remedyWords say what would work.
	remedyWords = " try retry use must should expected expects provide specify pass choose check ensure please instead " +
		"required requires missing needs allowed supported valid wait first maximum minimum mean "
)

// flaw says what keeps an agent from acting on the message, or returns "".
func (s *sighting) flaw(tools map[string][]string) (Severity, string) {
	said, own := words(s.message), words(s.Tool)
	informs := func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsLetter) && !among(vagueWords, word) && !slices.Contains(own, word)
	}
	switch {
	case isCrash(s.message):
		return Warning, "a crash's own words"
	case !slices.ContainsFunc(said, informs):
		return Warning, "no cause"
	}
	for i, word := range said {
		if among(remedyWords, word) && (i == 0 || !among(" not no in ", said[i-1])) {
			return "", ""
		}
	}
	for tool := range tools {
		if tool != s.Tool && strings.Contains(s.message, tool) && namesTool(s.message, tool) {
			return "", ""
		}
	}
	return Info, "a cause but no remedy"
}

func isCrash(message string) bool {
	return slices.ContainsFunc([]string{
		"Traceback (most recent call last)", "\n    at ", "\n\tat ", "goroutine ", "nil pointer dereference",
		"NullPointerException", "Cannot read properties of", "'NoneType' object", "KeyError:", "panicked at",
	}, func(mark string) bool { return strings.Contains(message, mark) })
}
