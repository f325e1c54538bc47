package rules

import (
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// ruleBudget bounds the comparisons and the CEL cost that one rule may spend on one run.
const ruleBudget = 2_000_000

const (
	tooLong   = "the run is too long to judge by this rule; label calls with mcpcert/run"
	unordered = "the run was inferred over HTTP and may mix several people's calls; label calls with mcpcert/run"
	noServer  = "the rule names a server, and the call's is not on record; import the run with --server"
)

// scene is a run as rules see it. It decodes a value when a rule first reads it.
type scene struct {
	run           *telemetry.Run
	keys          redact.Keys
	args, results []*document // of each call
	fields        map[fieldAt]ref.Val
	callsTo       map[string][]int
	prompts       []*telemetry.Text // what the user last said before each call

	budget int   // left for the rule that is being judged
	read   []int // the calls that last() gave the expression that is being evaluated
}

func (s *scene) arguments(call int) ref.Val { return s.sent(call).whole(s.keys) }
func (s *scene) result(call int) ref.Val    { return s.received(call).whole(s.keys) }

func (s *scene) sent(call int) *document {
	if s.args[call] == nil {
		switch payload := s.run.Calls[call].Arguments; {
		case payload.Cut:
			s.args[call] = &document{value: types.NewErr("the arguments of call %d were cut, or not captured", call+1)}
		case payload.JSON == "" || payload.JSON == "null":
			s.args[call] = decode("{}", nil)
		default:
			s.args[call] = decode(payload.JSON, s.keys)
		}
	}
	return s.args[call]
}

func (s *scene) received(call int) *document {
	if s.results[call] == nil {
		if payload := s.run.Calls[call].Result; payload.Cut || payload.JSON == "" {
			s.results[call] = &document{value: types.NewErr("the result of call %d was cut, or not captured", call+1)}
		} else {
			s.results[call] = decode(match.OutputText(payload), s.keys)
		}
	}
	return s.results[call]
}

func inResult(path string) bool { return path == "result" || strings.HasPrefix(path, "result.") }

type fieldAt struct {
	call int
	path string
}

// field returns the argument at a dotted path, or the result's field if the path starts so. It is nil for none.
func (s *scene) field(call int, path string) ref.Val {
	value, known := s.fields[fieldAt{call, path}]
	switch {
	case known:
		return value
	case path == "result":
		value = s.result(call)
	case inResult(path):
		value = s.received(call).field(strings.TrimPrefix(path, "result."), s.keys)
	default:
		value = s.sent(call).field(strings.TrimPrefix(path, "args."), s.keys)
	}
	s.fields[fieldAt{call, path}] = value
	return value
}

// calls lists the calls that may be to one of these tools.
func (s *scene) calls(tools suite.Tools) []int {
	key := tools.String()
	found, known := s.callsTo[key]
	if !known {
		for i := range s.run.Calls {
			if s.isTo(i, tools) != telemetry.No {
				found = append(found, i)
			}
		}
		s.callsTo[key] = found
	}
	return found
}

// around splits the calls to these tools into those that started before a call, and those that started after it.
func (s *scene) around(call int, tools suite.Tools) (before, after []int) {
	all := s.calls(tools)
	i, found := slices.BinarySearch(all, call)
	if found {
		return all[:i], all[i+1:]
	}
	return all[:i], all[i:]
}

func (s *scene) isTo(call int, tools suite.Tools) telemetry.Fact {
	return tools.Include(s.run.Calls[call].Server, s.run.Calls[call].Tool)
}

func (s *scene) succeeded(call int) telemetry.Fact {
	if outcome := s.run.Calls[call].Outcome; outcome == telemetry.OK || outcome.Failed() {
		return telemetry.FactOf(outcome == telemetry.OK)
	}
	return telemetry.NotKnown
}

// precedes reports whether call a was over when call b began, but for what two clocks may differ by. Calls of one
// turn were all decided on before any had its result.
func (s *scene) precedes(a, b int) bool {
	first, second := &s.run.Calls[a], &s.run.Calls[b]
	if first.Timed && second.Timed {
		return a < b && first.Start.Add(first.Duration).Sub(second.Start) <= time.Millisecond
	}
	return a < b && (first.Round == 0 || first.Round != second.Round)
}

// orderDoubt says why nothing can be told of the calls before and after one, or is "".
func (s *scene) orderDoubt() string {
	switch {
	case s.run.Fallbacks&telemetry.RunUnordered != 0:
		return unordered
	case s.run.Partial:
		return tooLong
	}
	return ""
}
