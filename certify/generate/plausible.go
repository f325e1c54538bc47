package generate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/toolschema"
)

func topics() []string {
	return strings.Fields("budget roadmap harvest onboarding inventory launch survey renewal workshop migration " +
		"forecast catalogue offsite audit pricing hiring")
}

// text invents a string by the field's pattern, else its format, else its name.
func (m *maker) text(f field) string {
	text := m.formatted(f)
	if text == "" {
		text = m.named(f)
	}
	if pattern := f.text("pattern"); pattern != "" {
		if compiled, err := toolschema.CompilePattern(pattern, func() {}); err == nil && (m.loose || !compiled.MatchString(text)) {
			return matching(pattern, f.size("minLength", 0), m.dice)
		}
	}
	for len(text) < f.size("minLength", 0) {
		text += "-" + oneOf(m.dice, topics())
	}
	text = text[:min(len(text), f.size("maxLength", len(text)))]
	if cut, ok := strings.CutSuffix(text, " "); ok {
		return cut + "s"
	}
	return text
}

func (m *maker) formatted(f field) string {
	name, about := words(f.name), strings.ToLower(f.text("description"))
	month := 4 + m.dice.IntN(3)
	if hasWord(name, "end until to before due max return checkout out") {
		month += 3 // after any start
	}
	date := fmt.Sprintf("2025-%02d-%02d", month, 1+m.dice.IntN(28))
	clock := fmt.Sprintf("%02d:%02d:00Z", 8+m.dice.IntN(10), 15*m.dice.IntN(4))
	switch format := f.text("format"); {
	case format == "date":
		return date
	case format == "time":
		return clock
	case format == "date-time", strings.Contains(about, "yyyy-mm-ddt"):
		return date + "T" + clock
	case strings.Contains(about, "yyyy-mm-dd"), hasWord(name, "date day dob"):
		return date
	case strings.Contains(about, "8601"), hasWord(name, "time timestamp datetime since until") && !hasWord(name, "zone frame"):
		return date + "T" + clock
	case format == "duration":
		return fmt.Sprintf("PT%dM", 5+5*m.dice.IntN(11))
	case format == "uuid", hasWord(name, "uuid guid"):
		return matching("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-a[0-9a-f]{3}-[0-9a-f]{12}", 0, m.dice)
	case strings.HasSuffix(format, "email"), hasWord(name, "email emails mail recipient recipients cc bcc attendees"):
		return oneOf(m.dice, topics()) + "@example.com"
	case strings.HasPrefix(format, "uri"), format == "url", hasWord(name, "url urls uri link href website endpoint"):
		return "https://example.com/" + oneOf(m.dice, topics())
	case strings.HasSuffix(format, "hostname"), hasWord(name, "host hostname domain"):
		return oneOf(m.dice, topics()) + ".example.com"
	case format == "ipv6":
		return fmt.Sprintf("2001:db8::%x", 1+m.dice.IntN(250))
	case format == "ipv4", hasWord(name, "ip"):
		return fmt.Sprint("192.0.2.", 1+m.dice.IntN(250))
	case format == "byte", f.text("contentEncoding") == "base64":
		return oneOf(m.dice, []string{"aGVsbG8=", "bm90ZXM=", "ZHJhZnQ="})
	}
	return ""
}

// samples gives, for the words of a name, values with | between them. In one, @ is a topic and # a number.
func samples() [][2]string {
	return [][2]string{
		{"id identifier", "#"},
		{"sql", "SELECT #"},
		{"expression formula", "# * 12|# + 45"},
		{"name repo project", "@-#"},
		{"command cmd", "echo @"},
		{"glob pattern", "*.txt|*.md|@*"},
		{"timezone zone tz", "Europe/Lisbon|Asia/Tokyo|America/Chicago"},
		{"city location place origin destination near", "Lisbon|Osaka|Chicago|Nairobi|Oslo|Lima"},
		{"address", "# Market Street, San Francisco|# Broadway, New York"},
		{"country", "US|DE|JP|BR"},
		{"language lang locale", "en|fr|de|es"},
		{"currency", "USD|EUR|JPY"},
		{"symbol ticker", "AAPL|MSFT|IBM|NVDA"},
		{"zip postcode postal", "94103|10007|60601"},
		{"phone", "+1 202 555 0143|+1 202 555 0178"},
		{"color colour", "ff8800|2266cc|33aa55"},
		{"version tag", "v1.4.0|v2.0.1|v0.9.3"},
		{"base", "main"},
		{"branch head ref", "feature/@"},
		{"owner org organization organisation user username login author assignee", "@-team"},
		{"query q search keyword term topic", "@|@ plan|@ report"},
		{"title subject summary label heading", "Plan for the @|Notes on the @|Review of the @"},
		{
			"content body text message comment description note reason rationale prompt question sentence thought observation",
			"The @ is ready for review.|The @ starts next week.|We agreed on the @ today.|The @ needs # more days.",
		},
	}
}

func (m *maker) named(f field) string {
	parts, sample := words(f.name), ""
	switch {
	case f.refers() && !m.tool.reads && hasWord(parts, "id ids"):
		return strconv.Itoa(unlikelyID + m.dice.IntN(1000))
	case f.pathLike() && m.tool.wantsFolder(f):
		sample = "@"
	case f.pathLike():
		sample = "@-#.txt"
	case hasWord(parts, "sha hash commit") && !hasWord(parts, "message title"):
		return matching("[0-9a-f]{40}", 0, m.dice)
	default:
		slices.Reverse(parts) // the last word says what a thing is: user_id, search_city
		about := words(f.text("description"))
		if about = about[:min(len(about), 3)]; len(f.name) == 1 {
			parts = append(about, parts...)
		} else {
			parts = append(parts, about...)
		}
		if sample = m.sampleFor(parts); sample == "" {
			sample = "@-#"
			m.vague++
		}
	}
	return strings.NewReplacer("@", oneOf(m.dice, topics()), "#", strconv.Itoa(100+m.dice.IntN(900))).Replace(sample)
}

func (m *maker) sampleFor(clues []string) string {
	for _, clue := range clues {
		for _, sample := range samples() {
			if hasWord([]string{singular(clue)}, sample[0]) {
				return oneOf(m.dice, strings.Split(sample[1], "|"))
			}
		}
	}
	return ""
}

// unlikelyID is where the ids start that are invented for a change: a small one may well be that of something real.
const unlikelyID = 987_654_000

// number invents one that suits the field's name, as far as its bounds allow.
func (m *maker) number(f field) json.Number {
	low, high, step := usualRange(words(f.name))
	if f.refers() && !m.tool.reads {
		low, high, step = unlikelyID, unlikelyID+1000, 1
	}
	if f.kind() == "integer" {
		step = 1
	}
	least, most := f.bounds()
	if multiple, ok := f.number("multipleOf"); ok && multiple > 0 {
		step = multiple
	} else if most-least <= 1 && f.kind() != "integer" {
		step = math.Pow(10, math.Floor(math.Log10(cmp.Or((most-least)/3, math.Abs(least)/1000, 1))))
	}
	span := max(high-low, 5*step)
	if high = max(high, low+step); least > high {
		high = least + span
	} else if most < low {
		low = most - span
	}
	first, last := math.Ceil(max(low, least)/step), math.Floor(min(high, most)/step)
	value := (first + math.Floor(m.dice.Float64()*max(last-first+1, 0))) * step
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return "1"
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64) // 3 × 0.1 is to be 0.3
	if value == 0 {
		return "0" // never -0
	}
	return json.Number(strconv.FormatFloat(value, 'f', -1, 64))
}

func usualRange(name []string) (low, high, step float64) {
	switch {
	case hasWord(name, "lat latitude"):
		return 35, 55, 0.01
	case hasWord(name, "lon lng longitude"):
		return -5, 25, 0.01
	case hasWord(name, "year"):
		return 2019, 2025, 1
	case hasWord(name, "duration timeout delay seconds wait page depth") && !hasWord(name, "ms per size"):
		return 1, 3, 1
	case hasWord(name, "radius distance meters ms amount price"):
		return 100, 2000, 50
	}
	return 2, 12, 1
}

// bounds are inclusive: an exclusive one is moved just inside.
func (f field) bounds() (least, most float64) {
	bound := func(inclusive, exclusive string, inwards float64) float64 {
		value, ok := f.number(inclusive)
		open := f.node[exclusive] == true
		if strict, has := f.number(exclusive); has {
			value, ok, open = strict, true, true
		}
		if !ok {
			return math.Inf(-int(inwards))
		} else if open {
			return value + inwards*max(math.Abs(value)*1e-12, 1e-9)
		}
		return value
	}
	return bound("minimum", "exclusiveMinimum", 1), bound("maximum", "exclusiveMaximum", -1)
}
