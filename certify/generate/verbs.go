package generate

import (
	"slices"
	"strings"
)

// action is a kind of thing that tools do.
type action struct {
	verbs string // that name it
	said  string // other ways to ask for it, with | between them
}

// The actions that chains are built of.
const (
	creating = "create write add put make new save store insert upload register upsert mkdir"
	removing = "delete remove drop destroy erase purge unlink rm"
	moving   = "move rename mv"
)

func actions() []action {
	return []action{
		{"get fetch retrieve return show view display obtain provide give describe", "look up|bring up|tell me"},
		{"read open load", "show me|pull up"},
		{"list enumerate browse", "show me|go through"},
		{"search find query lookup look locate discover grep", "look for|track down"},
		{creating, "set up|put in place"},
		{removing, "get rid of|take away"},
		{moving, "relocate|shift"},
		{"update edit modify change patch set replace manage configure", "alter|revise"},
		{"send post publish submit push share notify reply", "dispatch|pass on"},
		{"run execute start trigger launch invoke call perform simulate", "kick off|carry out"},
		{"stop cancel kill terminate close end abort dismiss", "call off|put an end to"},
		{"calculate compute count sum estimate", "work out|figure out"},
		{"check verify validate test analyze analyse inspect review compare", "examine|go over"},
		{"convert translate transform format", "turn over|render"},
		{"download export extract scrape crawl", "pull down|grab"},
		{"echo repeat print say", "repeat|recite"},
		{"toggle switch", "flip"},
		{"generate build draw", "produce|come up with"},
		{"copy clone fork duplicate", "make a replica of"},
		{"book reserve schedule", "arrange"},
		{"merge join append", "combine"},
		{"think reason", "reflect on"},
		{"assign mark request star unstar resolve unresolve import compress suggest explore navigate click " +
			"charge ship pay refund subtract multiply divide " +
			"summarize transfer exchange approve archive enable disable apply force lock unlock take select use", ""},
	}
}

func actionOf(verb string) (action, bool) {
	for _, a := range actions() {
		if hasWord([]string{verb}, a.verbs) {
			return a, true
		}
	}
	return action{}, false
}

// meaning is what a tool's name says.
type meaning struct {
	action
	verb   string
	prefix []string // the words before the verb, which often name the server
	rest   []string // those after it, or before it if there are none
}

func meaningOf(name string) meaning {
	parts := words(name)
	for i, word := range parts {
		if a, ok := actionOf(word); ok {
			if i == len(parts)-1 {
				return meaning{action: a, verb: word, rest: parts[:i]}
			}
			return meaning{a, word, parts[:i], parts[i+1:]}
		}
	}
	return meaning{rest: parts}
}

// nouns are what the tool acts on, in the singular.
func (m meaning) nouns() (nouns []string) {
	for _, word := range m.rest {
		if _, isVerb := actionOf(word); !isVerb && !hasWord([]string{word}, "a an the or and to by of for with from in") {
			nouns = append(nouns, singular(word))
		}
	}
	return nouns
}

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies") && len(word) > 4:
		return strings.TrimSuffix(word, "ies") + "y"
	case len(word) > 4 && slices.Contains([]string{"ches", "shes", "sses"}, word[len(word)-4:]), strings.HasSuffix(word, "xes"):
		return strings.TrimSuffix(word, "es")
	case strings.HasSuffix(word, "ss"), strings.HasSuffix(word, "us"), len(word) < 3:
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// keyOf is the same for names such as orderId, order_id and order_ids.
func keyOf(name string) string { return singular(squash(name)) }
