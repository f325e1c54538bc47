package lint

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Ref names a tool of a server.
type Ref struct{ Server, Tool string }

// Pair is two tools that an agent may take for each other. A is listed before B.
type Pair struct {
	A, B Ref

	reason   string
	likeness float64
	// explained says that a description names the other tool, and so tells the agent how to choose.
	explained bool
}

const (
	// mostAlike bounds the pairs that a tool starts, since n copies of a description are n² pairs.
	mostAlike = 5
	// How alike two descriptions must be, where the names are of one thing and where they are not.
	alikeWithNames = 0.4
	alikeAlone     = 0.85
)

// Confusable returns the tools that look alike, on one server or across them, in the order of the lists.
func Confusable(lists []telemetry.ToolList) []Pair {
	var pairs []Pair
	all := profiles(lists)
	for i, a := range all {
		var found []Pair
		for _, b := range all[i+1:] {
			if reason, likeness := resemblance(a, b); reason != "" {
				explained := a.Tool != b.Tool && (namesTool(a.description, b.Tool) || namesTool(b.description, a.Tool))
				found = append(found, Pair{a.Ref, b.Ref, reason, likeness, explained})
			}
		}
		slices.SortStableFunc(found, func(x, y Pair) int { return cmp.Compare(y.likeness, x.likeness) })
		pairs = append(pairs, found[:min(len(found), mostAlike)]...)
	}
	return pairs
}

// profile is a tool as an agent sees it when it chooses.
type profile struct {
	Ref
	description string
	name, gist  []string  // the terms of its name, and of its description's opening
	core        []string  // the terms of its name that gist bears out, which a server's prefix is not
	action      string    // such as get or delete; empty if not known
	subject     string    // what it acts on
	weights     []float64 // of gist: a unit vector in which rare terms weigh most
}

func profiles(lists []telemetry.ToolList) (all []*profile) {
	seen, uses := map[Ref]bool{}, map[string]float64{}
	for _, list := range lists {
		for _, tool := range list.Tools {
			p := &profile{Ref: Ref{list.Server, tool.Name}, description: tool.Description}
			if seen[p.Ref] {
				continue
			}
			p.name, p.gist = terms(tool.Name), terms(opening(tool.Description))
			p.core = slices.DeleteFunc(slices.Clone(p.name), func(term string) bool {
				return !slices.Contains(p.gist, term) || among(actions, term) || among(vagueNouns, term)
			})
			p.action, p.subject = cmp.Or(action(tool.Name), action(opening(tool.Description))), subject(tool.Name)
			seen[p.Ref], all = true, append(all, p)
			for _, term := range p.gist {
				uses[term]++
			}
		}
	}
	for _, p := range all {
		length := 0.0
		for _, term := range p.gist {
			// In a short list every word is rare; without the 20, any word that two tools share would count as common.
			weight := math.Log(1 + float64(len(all)+20)/uses[term])
			p.weights, length = append(p.weights, weight), length+weight*weight
		}
		for i := range p.weights {
			p.weights[i] /= math.Sqrt(length)
		}
	}
	return all
}

// resemblance says why two tools look alike, or gives no reason. A likeness over 1 ranks the plain cases first.
func resemblance(a, b *profile) (reason string, likeness float64) {
	likeness = cosine(a, b)
	switch {
	case a.Tool == b.Tool:
		return "it has the same name", 2 + likeness
	case !blank(a.description) && a.description == b.description:
		return "it has the same description", 2
	case len(a.name) > 0 && slices.Equal(a.name, b.name) && !mirrored(a.Tool, b.Tool):
		return "its name says the same", 1 + likeness
	case likeness < alikeWithNames || a.action != b.action || slices.Equal(a.name, b.name):
		return "", 0
	}
	aWithin, bWithin := a.within(b), b.within(a)
	switch {
	case aWithin && bWithin, (aWithin || bWithin) && a.subject == b.subject:
		return "its name and description say much the same", likeness
	case likeness >= alikeAlone && (len(a.core) == 0 || len(b.core) == 0):
		return "its description says much the same", likeness
	}
	return "", 0
}

// mirrored tells names whose order of words is their meaning, such as csv_to_json and json_to_csv.
func mirrored(a, b string) bool {
	first, second := words(a), words(b)
	directed := func(word string) bool { return word == "to" || word == "from" || word == "by" }
	return !slices.Equal(first, second) && slices.ContainsFunc(first, directed) && slices.ContainsFunc(second, directed)
}

// within reports whether other's name has all that is telling in p's.
func (p *profile) within(other *profile) bool {
	lacks := func(term string) bool { return !slices.Contains(other.name, term) }
	return len(p.core) > 0 && !slices.ContainsFunc(p.core, lacks)
}

const (
	actions    = " get list search create update delete run write move send drop reset "
	vagueNouns = " detail info information data content tool api mcp "
)

func action(text string) string {
	for _, word := range words(text) {
		if verb := commonVerb(singular(word)); among(actions, verb) {
			return verb
		}
	}
	return ""
}

// subject returns a name's last noun before any preposition: get_issue_comments is about comments, and not about
// issues, but read_text_file and read_file_with_size are both about files.
func subject(name string) (noun string) {
	for _, word := range words(name) {
		term := commonVerb(singular(word))
		if noun != "" && among(" with by for to from in of ", word) {
			break
		}
		if !among(actions, term) && !among(vagueNouns, term) {
			noun = term
		}
	}
	return noun
}

func cosine(a, b *profile) (sum float64) {
	for i, j := 0, 0; i < len(a.gist) && j < len(b.gist); {
		switch order := cmp.Compare(a.gist[i], b.gist[j]); {
		case order < 0:
			i++
		case order > 0:
			j++
		default:
			sum += a.weights[i] * b.weights[j]
			i, j = i+1, j+1
		}
	}
	return sum
}
