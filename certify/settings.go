package certify

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/rules"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Settings are what a release is held to. The zero value is the defaults.
type Settings struct {
	Suite      string     `yaml:"suite"` // the path of its file
	Confidence Confidence `yaml:"confidence"`
	Thresholds Thresholds `yaml:"thresholds"`
	Tools      ToolList   `yaml:"tools"`
	Rules      rules.List `yaml:"rules"`

	RecentReleases RecentReleases `yaml:"recent_releases"`
}

// Over returns s with what it leaves unsaid taken from base.
func (s Settings) Over(base Settings) Settings {
	if s.Rules == nil {
		s.Rules = base.Rules
	}
	return Settings{
		Suite:      cmp.Or(s.Suite, base.Suite),
		Confidence: cmp.Or(s.Confidence, base.Confidence),
		Thresholds: s.Thresholds.over(base.Thresholds),
		Tools:      s.Tools.over(base.Tools),
		Rules:      s.Rules,

		RecentReleases: cmp.Or(s.RecentReleases, base.RecentReleases),
	}
}

// Grader returns what grades runs against tasks, which may be nil, under these settings.
func (s Settings) Grader(tasks *suite.Suite) grade.Grader {
	grader := grade.Grader{Suite: tasks, Expected: s.Tools.ExpectedErrors()}
	if len(s.Rules) > 0 {
		grader.Rules = s.Rules
	}
	for _, t := range s.Tools {
		grader.Tools = append(grader.Tools,
			grade.ToolSetting{Tools: t.Pattern, ReadOnly: t.ReadOnly, Idempotent: t.Idempotent})
	}
	return grader
}

func (t Thresholds) over(base Thresholds) Thresholds {
	merged := Thresholds{}
	maps.Copy(merged, base)
	maps.Copy(merged, t)
	return merged
}

// ToolSettings are what the user says of the tools that match a pattern.
type ToolSettings struct {
	Pattern        telemetry.ToolPattern `json:"pattern"`
	ReadOnly       telemetry.Fact        `json:"read_only,omitzero"`
	Idempotent     telemetry.Fact        `json:"idempotent,omitzero"`
	ExpectedErrors []*regexp.Regexp      `json:"expected_errors,omitempty"`
	Thresholds     Thresholds            `json:"thresholds,omitempty"`
}

// ToolList is settings for tools. Where several entries match a tool and say the same thing, the first holds.
// Expected errors add up.
type ToolList []ToolSettings

// ExpectedErrors lists the errors that are part of a tool's normal work.
func (l ToolList) ExpectedErrors() []telemetry.ExpectedError {
	var expected []telemetry.ExpectedError
	for _, tools := range l {
		for _, pattern := range tools.ExpectedErrors {
			expected = append(expected, telemetry.ExpectedError{Tools: tools.Pattern, Error: pattern})
		}
	}
	return expected
}

func (l ToolList) over(base ToolList) ToolList {
	merged := slices.Clone(l)
	for _, b := range base {
		i := slices.IndexFunc(merged, func(t ToolSettings) bool { return t.Pattern == b.Pattern })
		if i < 0 {
			merged = append(merged, b)
			continue
		}
		t := &merged[i]
		t.ReadOnly, t.Idempotent = cmp.Or(t.ReadOnly, b.ReadOnly), cmp.Or(t.Idempotent, b.Idempotent)
		t.ExpectedErrors = slices.Concat(t.ExpectedErrors, b.ExpectedErrors)
		t.Thresholds = t.Thresholds.over(b.Thresholds)
	}
	merged.sortBySpecificity()
	return merged
}

// sortBySpecificity puts names before patterns, and then the longer before the shorter.
func (l ToolList) sortBySpecificity() {
	slices.SortStableFunc(l, func(a, b ToolSettings) int {
		starsA, starsB := strings.Count(string(a.Pattern), "*"), strings.Count(string(b.Pattern), "*")
		return cmp.Or(cmp.Compare(min(starsA, 1), min(starsB, 1)), cmp.Compare(len(b.Pattern)-starsB, len(a.Pattern)-starsA))
	})
}

// DecodeYAML reads the tools: key of the configuration, and puts the most specific patterns first.
func (l *ToolList) DecodeYAML(n *yamlfile.Node) error {
	if n.Kind != yamlfile.Map {
		return n.MustBe(`a map from tools to their settings, such as {"search_*": {read_only: true}}`)
	}
	for _, entry := range n.Entries {
		tools := ToolSettings{Pattern: telemetry.ToolPattern(strings.TrimSpace(entry.Key)), Thresholds: Thresholds{}}
		if entry.Value.Kind != yamlfile.Map && entry.Value.Kind != yamlfile.Null {
			return entry.Value.MustBe("a map, such as {read_only: true}")
		}
		for _, setting := range entry.Value.Entries {
			if err := tools.decode(setting); err != nil {
				return err
			}
		}
		*l = append(*l, tools)
	}
	l.sortBySpecificity()
	return nil
}

func (t *ToolSettings) decode(entry yamlfile.Entry) error {
	metrics := metricKeys(func(d definition) bool { return d.perTool })
	switch key := entry.Key; {
	case key == "read_only":
		return decodeFact(entry.Value, &t.ReadOnly)
	case key == "idempotent":
		return decodeFact(entry.Value, &t.Idempotent)
	case key == "expected_errors":
		return t.decodeExpectedErrors(entry.Value)
	case slices.Contains(metrics, key):
		return t.Thresholds.decode(key, entry.Value)
	case key == "thresholds":
		return entry.Errorf("a tool's thresholds stand right under its name, as in {latency_p95: 20s}")
	case place(key) >= 0:
		return entry.Errorf("%.60q cannot be set for a tool; these can: %s", key, strings.Join(metrics, ", "))
	}
	return entry.Unknown(append([]string{"read_only", "idempotent", "expected_errors"}, metrics...))
}

func (t *ToolSettings) decodeExpectedErrors(n *yamlfile.Node) error {
	if err := n.Decode((*yamlfile.OneOrMore[*regexp.Regexp])(&t.ExpectedErrors)); err != nil {
		return err
	}
	if slices.ContainsFunc(t.ExpectedErrors, func(r *regexp.Regexp) bool { return r.String() == "" }) {
		return n.Errorf(`an item of "expected_errors" is empty, and would excuse every error; if you mean that, write ".*"`)
	}
	return nil
}

func decodeFact(n *yamlfile.Node, into *telemetry.Fact) error {
	var value *bool
	if err := n.Decode(&value); err != nil || value == nil {
		return err
	}
	*into = telemetry.FactOf(*value)
	return nil
}
