package certify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Threshold is the worst value that a metric may have: a rate from 0 to 1, seconds, or a count.
type Threshold struct {
	Value float64 `json:"value"`
	Off   bool    `json:"off,omitempty"`
}

// Thresholds are thresholds by the name of their metric. One that is absent has its default.
type Thresholds map[string]Threshold

// longestLimit keeps a limit of time far from overflow.
const longestLimit = 10 * 365 * 24 * time.Hour

// DecodeYAML reads the thresholds: key of the configuration.
func (t *Thresholds) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind != yamlfile.Map {
		return n.MustBe("a map, such as {error_rate: 2%}")
	}
	*t = Thresholds{}
	keys := append(metricKeys(func(d definition) bool { return !d.isFamily() }), passKName(2), "faults")
	for _, entry := range n.Entries {
		var err error
		switch _, isPassK := trialsOf(entry.Key); {
		case entry.Key == "faults":
			err = t.decodeFaults(entry.Value)
		case isPassK || slices.Contains(keys, entry.Key):
			err = t.decode(entry.Key, entry.Value)
		case passKSlip().MatchString(entry.Key):
			err = entry.Errorf("unknown key %.60q; write pass^ and a number of trials, as in pass^4", entry.Key)
		default:
			err = entry.Unknown(keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var passKSlip = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^pass\W*_?(k|\d*)$`) })

func metricKeys(keep func(definition) bool) []string {
	var keys []string
	for _, d := range definitions {
		if keep(d) {
			keys = append(keys, d.name)
		}
	}
	return keys
}

func (t Thresholds) decodeFaults(n *yamlfile.Node) error {
	if n.Kind != yamlfile.Map && n.Kind != yamlfile.Null {
		return n.MustBe("a map from fault types to rates, such as {wrong_tool: 5%}")
	}
	for _, entry := range n.Entries {
		if !slices.Contains(faultKeys(), entry.Key) {
			return entry.Unknown(faultKeys())
		}
		if err := t.decode(faultRate+entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

// decode reads one metric's threshold. A blank one is an error, since it could mean either the default or off.
func (t Thresholds) decode(name string, n *yamlfile.Node) (err error) {
	threshold := Threshold{Off: isOff(n)}
	switch d := definitions[place(name)]; {
	case threshold.Off:
	case d.unit == Rate:
		threshold.Value, err = decodeRate(n, d.better)
	case d.unit == Seconds:
		threshold.Value, err = decodeSeconds(n)
	case d.unit == Mean:
		threshold.Value, err = decodeMean(n)
	case name == lintErrors:
		threshold.Value, err = decodeCount(n, "errors")
	default:
		threshold.Value, err = decodeCount(n, "runs")
	}
	t[name] = threshold
	return err
}

// isOff takes false too, which is how a YAML 1.1 tool saves off.
func isOff(n *yamlfile.Node) bool {
	word := strings.ToLower(strings.TrimSpace(n.Text))
	return word == "off" || word == "false"
}

var rateText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?(%?)$`)
})

func decodeRate(n *yamlfile.Node, better Direction) (float64, error) {
	parts := rateText().FindStringSubmatch(strings.Join(strings.Fields(n.Text), ""))
	if parts == nil {
		return 0, n.MustBe("a rate, such as 2% or 0.02, or off")
	}
	number, err := strconv.ParseFloat(strings.Replace(parts[1], ",", ".", 1)+parts[2], 64)
	// By way of text, 0.7% is the very number that 0.007 is.
	percent, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'f', -1, 64)+"e-2", 64)
	switch {
	case err != nil || number > 100:
		return 0, n.MustBe("a rate from 0% to 100%")
	case parts[3] == "%":
		return percent, nil
	case number > 1 || number == 1 && better == Lower: // as a ceiling, 100% would let anything pass
		return 0, n.Errorf("%q is %s, which could mean two things; did you mean %s%%? Write that, or %s",
			n.Key, n.Text, wording.Exact(number), wording.Exact(percent))
	}
	return number, nil
}

func decodeSeconds(n *yamlfile.Node) (float64, error) {
	if n.Kind == yamlfile.Number && !strings.HasPrefix(n.Text, "-") {
		return 0, n.Errorf("%q is %s, with no unit; did you mean %[2]ss or %[2]sms?", n.Key, n.Text)
	}
	var limit time.Duration
	if err := n.Decode(&limit); err != nil || limit <= 0 || limit > longestLimit {
		return 0, n.MustBe("a time with its unit, such as 500ms, 1.5s or 2m, or off")
	}
	return limit.Seconds(), nil
}

func decodeMean(n *yamlfile.Node) (float64, error) {
	mean, err := strconv.ParseFloat(strings.TrimSpace(n.Text), 64)
	if err != nil || !(mean >= 1 && mean <= 1e9) {
		return 0, n.MustBe("a number of rounds, at least 1, or off")
	}
	return mean, nil
}

func decodeCount(n *yamlfile.Node, things string) (float64, error) {
	count := -1
	if err := n.Decode(&count); err != nil || count < 0 {
		return 0, n.MustBe("a number of " + things + ", or off")
	}
	return float64(count), nil
}

// Confidence is how sure a pass must be, from 0.5 up to 1. The zero value stands for the default, 95%.
type Confidence float64

// ConfidenceOff judges checks on their observed values alone.
const ConfidenceOff Confidence = -1

const defaultConfidence = 0.95

// DecodeYAML reads the confidence: key of the configuration.
func (c *Confidence) DecodeYAML(n *yamlfile.Node) error {
	if isOff(n) {
		*c = ConfidenceOff
		return nil
	}
	level, err := decodeRate(n, Higher)
	if err == nil && (level < 0.5 || level >= 1) {
		err = n.MustBe("at least 50% and below 100%, or off")
	}
	*c = Confidence(level)
	return err
}
