package rules_test

import (
	"strings"
	"testing"
)

func TestABadRuleNamesItsLine(t *testing.T) {
	for rule, want := range map[string]string{
		"pay":                                          "must be a map",
		"{never: a}":                                   `no "name"`,
		"{name: ok, never: b}":                         "line 1 is also called",
		"{name: r, after: a}":                          "names no tool",
		"{name: r, call: a}":                           "asks nothing",
		"{name: r, call: a, never: b}":                 "not both",
		"{name: r, never: a, after: b}":                `"never" takes no`,
		"{name: r, call: a, aftr: b}":                  "after",
		"{name: r, call: a, then: b, require: }":       `"require" is empty`,
		"{name: r, call: a, then: b, after: []}":       `"after" is empty`,
		"{name: r, call: a, after: 'b, c'}":            "no tool's name",
		"{name: r, call: a, after: b, same: 'c, d'}":   "no argument's name",
		"{name: r, call: a, same: id}":                 "there is neither",
		"{name: r, never: a, fault: wrong_tol}":        "did you mean wrong_tool?",
		"{name: r, call: a, require: 'args.n <'}":      "Syntax error",
		"{name: r, call: a, require: 'arg.n < 1'}":     "undeclared reference to 'arg'",
		"{name: r, call: a, require: size(args)}":      "must give true or false",
		"{name: r, call: a, require: last(1).ok}":      "no matching overload",
		`{name: r, never: a, when: tool.matches("(")}`: "matches",
	} {
		_, err := read("- {name: ok, never: a}\n- " + rule)
		if err == nil || !strings.HasPrefix(err.Error(), "mcpcert.yaml:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}

func TestTheDigestFollowsMeaningAndNotLayout(t *testing.T) {
	digest := mustRead(t, "[{name: r, call: a, after: b, same: id, require: args.n < 1}]").Digest()
	same := "# a comment\n- same: [id]\n  name: r\n  call: [a]\n  after: [b]\n  require: |\n    args.n < 1\n"
	if mustRead(t, same).Digest() != digest {
		t.Error("the layout changed the digest")
	}
	for _, change := range [][2]string{{"< 1", "< 2"}, {"[id]", "[key]"}, {"after", "then"}, {"[a]", "[c]"}} {
		if mustRead(t, strings.Replace(same, change[0], change[1], 1)).Digest() == digest {
			t.Errorf("%s left the digest as it was", change[1])
		}
	}
}
