package grade

import (
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/telemetry"
)

// ToolSetting is what the configuration says of some tools' effects.
type ToolSetting struct {
	Tools      telemetry.ToolPattern
	ReadOnly   telemetry.Fact
	Idempotent telemetry.Fact
}

// Guess is a tool's effect as its name suggests it.
type Guess struct {
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	ReadOnly bool   `json:"read_only"`
}

// setting joins all that the configuration says of one tool.
func (g Grader) setting(server, tool string) (joined ToolSetting) {
	for _, s := range g.Tools {
		if s.Tools.Matches(server, tool) {
			joined.ReadOnly = firstKnown(joined.ReadOnly, s.ReadOnly)
			joined.Idempotent = firstKnown(joined.Idempotent, s.Idempotent)
		}
	}
	return joined
}

func firstKnown(a, b telemetry.Fact) telemetry.Fact {
	if a != telemetry.NotKnown {
		return a
	}
	return b
}

var (
	readingVerbs = wordSet(`get list read search find fetch query lookup look show view describe inspect browse retrieve
		check count calculate compute compare diff estimate explain preview peek grep glob validate analyze analyse
		summarize summarise think exists stat ping whoami`)
	writingVerbs = wordSet(`create add insert update upsert edit modify set put patch write save delete del remove rm
		drop clear purge destroy erase wipe truncate reset replace rename move append send submit cancel apply execute
		exec upload publish approve reject assign unassign grant revoke enable disable install uninstall mark toggle
		kill terminate restart restore revert activate deactivate register unregister subscribe unsubscribe acquire
		increment decrement pop consume dequeue enqueue reserve pay buy sell notify fix ack acknowledge dismiss`)
	// These are nouns too (get_order, list_workflow_run), so they write only where a verb would stand.
	writingVerbsOrNouns = wordSet(`order book post run start stop close open merge commit push deploy release tag
		comment reply refund return exchange transfer charge schedule archive import export sync change store copy fork
		lock unlock block label link email message invite issue trigger build log record share claim process generate
		make checkout purchase confirm resolve flag star pin forward download`)
	conjunctions = wordSet("and or then")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// readsByName reports whether a name has a reading verb and no writing one.
func readsByName(name string) bool {
	words := splitName(name)
	reads := false
	for i, word := range words {
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		joined := i > 0 && conjunctions[words[i-1]]
		switch {
		case writingVerbs[word], word == "check" && (next == "in" || next == "out"):
			return false
		case writingVerbsOrNouns[word] && (joined || !reads && !leadsToRead(words[i+1:])):
			return false
		case readingVerbs[word]:
			reads = true
		}
	}
	return reads
}

// leadsToRead tells a noun before its verb (order_get, issue_comment_list) from a verb before its noun (run_query).
func leadsToRead(rest []string) bool {
	for _, word := range rest {
		switch word {
		case "get", "list", "read", "search", "find", "fetch", "lookup", "show", "describe", "retrieve":
			return true
		}
		if conjunctions[word] {
			break
		}
	}
	return false
}

// splitName splits snake_case, kebab-case, dotted.names and camelCase into lower-case words.
func splitName(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		startsWord := i > 0 && unicode.IsUpper(r) &&
			(!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
		if startsWord {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
