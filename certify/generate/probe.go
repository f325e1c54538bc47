package generate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/match"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

const (
	probePatience = 8 * time.Second
	// maxRefusals is how many calls to one tool may fail before it is left in peace.
	maxRefusals = 25
	// In each round of discovery, each tool is given so many sets of arguments.
	discoveryRounds, discoveryTries = 3, 4
)

// reply is what came of a probe.
type reply struct {
	result telemetry.Payload
	err    error
}

// discover calls the tools that only read, and feeds what they return to each other.
func (g *generator) discover(ctx context.Context) {
	readers := slices.DeleteFunc(slices.Clone(g.aims), func(t *aim) bool { return !t.reads })
	for _, t := range readers {
		if t.accepts(nil) == nil {
			_ = g.try(ctx, &step{aim: t, arguments: object{}}) // a failure only teaches nothing
		}
	}
	for _, t := range readers {
		g.findHome(ctx, t)
	}
	for range discoveryRounds {
		for _, t := range readers {
			for range discoveryTries {
				if s, err := g.invent(t, nil, nil); err == nil && !s.guessed {
					_ = g.try(ctx, &s)
				}
			}
		}
	}
}

// findHome offers a tool that takes a folder each one that is known, the server's own first, until it takes one.
func (g *generator) findHome(ctx context.Context, t *aim) {
	takesFolder := func(f field) bool { return t.holdsPath(f) && t.wantsFolder(f) && !f.listed }
	if !slices.ContainsFunc(t.fields, takesFolder) {
		return
	}
	const mostOffers = 5
	named := t.known.seen[folderKey]
	for _, folder := range slices.Concat(named[:min(len(named), mostOffers)], t.known.usedFolders(mostOffers), []any{"."}) {
		if t.known.home != "" {
			return
		}
		s, err := g.invent(t, func(f field) (any, bool) { return folder, takesFolder(f) }, nil)
		if err == nil && g.try(ctx, &s) == nil {
			t.known.home = folder.(string)
			t.known.taken.add(folderKey, folder)
		}
	}
}

// try makes a call that only reads, once however often it is asked for, and says why it failed.
func (g *generator) try(ctx context.Context, s *step) error {
	if g.Probe == nil || !s.reads || s.invented && holdsURL(s.arguments) { // a server is sent to no invented address
		return nil
	}
	arguments := encode(s.arguments)
	if s.arguments == nil {
		arguments = json.RawMessage("{}")
	}
	r, asked := s.replies[string(arguments)]
	if !asked {
		if s.refusals >= maxRefusals || ctx.Err() != nil {
			return errors.Join(s.refusal, ctx.Err())
		}
		r = g.probe(ctx, s, arguments)
		s.replies[string(arguments)] = r
	}
	s.result, s.tried = r.result, r.err == nil
	return r.err
}

func (g *generator) probe(ctx context.Context, s *step, arguments json.RawMessage) reply {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	raw, err := g.Probe(ctx, s.server, s.Name, arguments)
	var redactor redact.Redactor // no secret is to reach a suite
	result := telemetry.Payload{JSON: redactor.JSON(string(raw), false)}
	if answer, _ := decode(raw).(object); err == nil && answer["isError"] == true {
		err = errors.New(match.OutputText(result))
	}
	if err != nil {
		if s.refusals++; ctx.Err() != nil {
			s.refusals, err = maxRefusals, fmt.Errorf("no answer within %s", probePatience)
		}
		s.refusal = fmt.Errorf("no call that was tried succeeded; the last said: %w", err)
		return reply{err: s.refusal}
	}
	s.outputs = append(s.outputs, outputOf(result))
	file, folder := s.paths()
	// A batch succeeds whatever is in it, and so does a search for an invented word.
	if !s.invented && !slices.ContainsFunc(s.fields, func(f field) bool { return f.listed }) {
		s.known.learnArguments(s.tool, s.arguments)
	}
	if file == "" { // what a file says is not about the server
		s.known.learnOutput(s.tool, outputOf(result), folder)
	}
	return reply{result: result}
}

func holdsURL(arguments object) bool { return strings.Contains(string(encode(arguments)), "://") }

// outputOf returns what grading takes for a result's output.
func outputOf(result telemetry.Payload) any {
	text := match.OutputText(result)
	if value := decode([]byte(text)); value != nil {
		return value
	}
	return text
}
