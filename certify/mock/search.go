package mock

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/telemetry"
)

type searchKey struct {
	tool      string
	arguments [sha256.Size]byte
}

// search is what all the recorded runs have for one call.
type search struct {
	found *take  // the oldest success, else the oldest error, else a call with no answer to give
	run   string // that has it

	calls   int      // to the tool
	blind   int      // of those, the ones whose arguments were cut or not captured
	nearest []string // the keys in which the nearest arguments differ
}

// search reads the tool's calls one at a time, up to the first that succeeded with these arguments.
func (s *Server) search(ctx context.Context, q question) (*search, error) {
	key := searchKey{q.tool, sha256.Sum256([]byte(q.arguments.Key()))}
	if done, ok := s.searches.Get(key); ok {
		return done, nil
	}
	result := new(search)
	query := telemetry.CallQuery{Filter: s.options.Filter, CallMatch: telemetry.CallMatch{Tool: q.tool}}
	for call, err := range s.store.Calls(ctx, query) {
		if err != nil {
			return nil, err
		}
		if !s.mirrors(call) || !result.compare(call, q, match.Arguments(call.Arguments, s.options.Grader.Keys...)) {
			continue
		}
		t, err := s.wholeTake(ctx, call, q)
		if err != nil {
			return nil, err
		}
		succeeded := t.flaw == "" && (call.Outcome == telemetry.OK || call.Outcome == telemetry.Continued)
		if result.found == nil || succeeded || result.found.flaw != "" && t.flaw == "" {
			result.found, result.run = t, call.Run
		}
		if succeeded {
			break
		}
	}
	s.searches.Add(key, result)
	return result, nil
}

// compare reports whether a recorded call has the question's arguments, and notes how near it came if not.
func (r *search) compare(call *telemetry.Call, q question, recorded match.Value) bool {
	r.calls++
	switch {
	case call.Arguments.Cut:
		r.blind++
	case recorded.MayBe(q.arguments):
		return true
	case len(r.nearest) != 1:
		if keys := recorded.Unlike(q.arguments); len(keys) > 0 && (r.nearest == nil || len(keys) < len(r.nearest)) {
			r.nearest = keys
		}
	}
	return false
}

// wholeTake follows a leg to the end of its call, which only its run shows.
func (s *Server) wholeTake(ctx context.Context, call *telemetry.Call, q question) (*take, error) {
	if call.Outcome == telemetry.Continued {
		run, err := s.runTape(ctx, call.Run)
		if err != nil {
			return nil, err
		}
		if run != nil {
			if t := newPlay(run).inState(q); t != nil {
				return new(*t), nil // a copy, so that the rest of the run can go
			}
		}
	}
	return new(s.takeOf(call)), nil
}

// whyNot says why nothing was found. It names keys and no values: those are other callers'.
func (r *search) whyNot() string {
	const fewKeys = 8
	if r.calls == 0 {
		return "no call to this tool was recorded"
	}
	reasons := []string{"it was never recorded with these arguments"}
	if len(r.nearest) > 0 {
		reasons = append(reasons, "the nearest recorded call differs in "+wording.Clip(wording.List(r.nearest, fewKeys)))
	}
	if r.blind > 0 {
		reasons = append(reasons, fmt.Sprintf("the arguments of %s were cut or not captured",
			wording.Count(int64(r.blind), "recorded call")))
	}
	return strings.Join(reasons, "; ")
}
