package judge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// answer is a model's JSON. A number may come in quotes.
type answer struct {
	Scores         map[telemetry.Criterion]json.Number `json:"scores"`
	SelectionRight *bool                               `json:"selection_right"`
	Faults         []json.RawMessage                   `json:"faults"`
}

// readReply reads one vote on a run of so many calls, and counts the faults that it had to drop. No error quotes the
// reply.
func readReply(reply model.Reply, calls int) (opinion telemetry.Opinion, dropped int, err error) {
	switch {
	case reply.Refused:
		return opinion, 0, errors.New("the model refused to answer")
	case reply.CutOff:
		return opinion, 0, errors.New("the answer was cut off; raise the model's max_tokens")
	}
	a, err := findAnswer(reply.Text)
	if err != nil {
		return opinion, 0, fmt.Errorf("the answer could not be read: %w", err)
	}
	opinion = telemetry.Opinion{Scores: map[telemetry.Criterion]int{}, SelectionRight: *a.SelectionRight}
	for _, criterion := range telemetry.Criteria() {
		score, ok := wholeNumber(a.Scores[criterion], telemetry.WorstScore, telemetry.BestScore)
		if !ok {
			return opinion, 0, fmt.Errorf("the answer could not be read: it has no score from 1 to 5 for %s", criterion)
		}
		opinion.Scores[criterion] = score
	}
	for _, raw := range a.Faults {
		fault, ok := readFault(raw, calls)
		if !ok {
			dropped++
		} else if !slices.ContainsFunc(opinion.Faults, sameAs(fault)) {
			opinion.Faults = append(opinion.Faults, fault)
		}
	}
	return opinion, dropped, nil
}

// findAnswer looks past a model's thinking, prose and code fences. Of two different answers it takes neither: one may
// be quoted from the run.
func findAnswer(text string) (a answer, err error) {
	if _, after, thought := strings.Cut(text, "</think>"); thought && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = after
	}
	found := slices.Compact(objectsWithScores(text))
	switch {
	case len(found) == 0:
		return a, errors.New("it holds no JSON object with scores")
	case len(found) > 1:
		return a, errors.New("it holds more than one set of scores")
	case json.Unmarshal([]byte(found[0]), &a) != nil:
		return a, errors.New("its JSON is not of the shape that was asked for")
	case a.SelectionRight == nil:
		return a, errors.New("it does not say whether the selection was right")
	}
	return a, nil
}

func objectsWithScores(text string) (found []string) {
	const mostTries = 1000 // each may read to the end of the text
	for range mostTries {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			return found
		}
		text = text[start:]
		var object struct{ Scores json.RawMessage }
		end, decoder := 1, json.NewDecoder(strings.NewReader(text))
		if decoder.Decode(&object) == nil {
			if end = int(decoder.InputOffset()); object.Scores != nil {
				found = append(found, text[:end])
			}
		}
		text = text[end:]
	}
	return nil
}

func wholeNumber(number json.Number, least, most int) (int, bool) {
	n, err := number.Float64()
	return int(n), err == nil && n == math.Trunc(n) && n >= float64(least) && n <= float64(most)
}

// readFault takes only a fault of one of the twelve types that cites a call of the run.
func readFault(raw json.RawMessage, calls int) (telemetry.JudgedFault, bool) {
	const width = 400
	var f struct {
		Type                      string
		Call                      json.Number
		Message, Expected, Actual json.RawMessage
	}
	err := json.Unmarshal(raw, &f)
	kind := grade.FaultType(strings.ToLower(strings.TrimSpace(f.Type)))
	call, exists := wholeNumber(f.Call, 1, calls)
	text := func(raw json.RawMessage) (s string) {
		if json.Unmarshal(raw, &s) != nil {
			s = string(raw)
		}
		return termtext.Line(s, width)
	}
	return telemetry.JudgedFault{
		Type: string(kind), Call: call, Message: cmp.Or(text(f.Message), faultTypes[kind]),
		Expected: text(f.Expected), Actual: text(f.Actual),
	}, err == nil && exists && faultTypes[kind] != ""
}
