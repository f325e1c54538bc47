package report

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/testenv"
)

var markupPieces = []string{
	"|", `\|`, `\`, "`", "``", "```", strings.Repeat("`", 90), "~~~", " ", "    ", "\n", "\n\n", "\r", "\t", "word",
	"1.", "2)",
	"<b>", "</details>", "<!--", "<img src=x>", "[a](b)", "![a](b)", "[^1]", "[x]", "[a]: b", "https://a.example", "www.",
	"www.a.example", "a@b.example", "@team",
	"#12", "GH-12", "deadbeef", "1234567", ":tada:", "$x$", "*", "**", "_", "~~", "#", "-",
	">", "===", "&amp;", "&#64;", "\u202e", "\u2066", "\u2028", "\u00a0", "\x00", "\x1b[2J", "\xff", "\uffff", "]]>", `"`,
	"::error::x", "##[error]x", "##vso[task.complete]", ": mcpcert ", "é",
}

func markup() *rapid.Generator[string] {
	pieces := rapid.SliceOfN(rapid.SampledFrom(markupPieces), 1, 8)
	return rapid.Map(pieces, func(s []string) string { return strings.Join(s, "") })
}

// regressedCertificate adds a baseline, and puts the given text in more places.
func regressedCertificate(recorded string) *certify.Certificate {
	c := failedCertificate(recorded)
	c.Release, c.Caveats = recorded, []string{recorded}
	m := c.Metrics["error_rate"]
	m.Evidence, m.Advice = recorded, []string{recorded}
	c.Metrics["error_rate["+recorded+"]"] = m
	trials := certify.TrialCount{Passed: 1, Trials: 2, Run: recorded}
	c.Baseline = &certify.Baseline{
		Release: recorded, Regressions: []string{recorded}, PairedTasks: 9, TasksWorse: 1, Notes: []string{recorded},
		Changes: []certify.Change{{
			Metric: recorded, Unit: certify.Rate, Before: new(0.9), After: new(0.5), P: new(0.0001), Regressed: true,
			Paired: 9, Evidence: recorded,
		}},
		Worse: []certify.Flip{{Task: recorded, Before: trials, After: trials}},
		Tools: []certify.ToolChange{{Server: recorded, Tool: recorded, Change: "added"}},
	}
	return c
}

func writtenBy(t rapid.TB, write func(io.Writer, *certify.Certificate) error, c *certify.Certificate) string {
	var text strings.Builder
	if err := write(&text, c); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// gfm is what a parser made of some Markdown.
type gfm struct {
	elements   []string // but for code
	prose, all string   // the text outside code, and with it
}

func parseGFM(t rapid.TB, markdown string) (g gfm) {
	var page bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := parser.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(&page)
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		switch {
		case node.Type == html.TextNode && node.Parent.Data == "code":
			g.all, g.prose = g.all+node.Data, g.prose+" "
		case node.Type == html.TextNode:
			g.all, g.prose = g.all+node.Data, g.prose+node.Data
		case node.Data != "code":
			g.elements = append(g.elements, node.Parent.Data+">"+node.Data)
		}
	}
	return g
}

func TestRecordedTextAddsNothingToMarkdown(t *testing.T) {
	want := parseGFM(t, writtenBy(t, Markdown, regressedCertificate("plain"))).elements
	linkedByGitHub := regexp.MustCompile(`[@#$]|://|www\.|GH-\d|:\w+:|\b[0-9a-f]{7,}\b`)
	testenv.Property(t, 100, func(t *rapid.T) {
		recorded := markup().Filter(func(s string) bool { return strings.TrimSpace(s) != "" }).Draw(t, "recorded")
		text := writtenBy(t, Markdown, regressedCertificate(recorded))
		got := parseGFM(t, text)
		if !slices.Equal(got.elements, want) {
			t.Fatalf("the elements are\n%v, want\n%v, in\n%s", got.elements, want, text)
		}
		if link := linkedByGitHub.FindString(got.prose); link != "" {
			t.Fatalf("%q is outside code in\n%s", link, text)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("a control character is in %q", text)
		}
	})
}

func TestMarkdownShowsNamesAsTheyAre(t *testing.T) {
	for _, name := range []string{"a|b", `a\|b`, "`a`", "a``b", `a\`, "<b>&amp;", "@team #1", " a ", "|a| |", "日本語"} {
		table := mdTable("l", []string{"x"}, []string{mdRow("=" + mdName(name) + "=")}, 1)
		if got := parseGFM(t, table).all; !strings.Contains(got, "="+name+"=") {
			t.Errorf("%q is shown as %q", name, got)
		}
	}
}

func TestMarkdownSentencesKeepTheirPunctuation(t *testing.T) {
	const want = "the worst is `get_order`, with 1,250 calls (5%) by `@team`."
	if got := mdProse(strings.ReplaceAll(want, "`", "")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoLineIsACommandToARunner(t *testing.T) {
	command := regexp.MustCompile(`(?m)^[\s\p{Z}]*::|##(vso)?\[`)
	text := func(w io.Writer, c *certify.Certificate) error { return Text(w, c, Terminal{}) }
	check := func(t rapid.TB, recorded string) {
		for _, write := range []func(io.Writer, *certify.Certificate) error{Markdown, JUnit, text} {
			if report := writtenBy(t, write, regressedCertificate(recorded)); command.MatchString(report) {
				t.Fatalf("%q is in\n%s", command.FindString(report), report)
			}
		}
	}
	for _, recorded := range []string{"::error::x", "a\n::error::x", "\u00a0:::error::x", "a ###[error]x"} {
		check(t, recorded)
	}
	testenv.Property(t, 100, func(t *rapid.T) { check(t, markup().Draw(t, "recorded")) })
}

func TestMarkdownPutsTheVerdictAndTheChangeFirst(t *testing.T) {
	rest := writtenBy(t, Markdown, regressedCertificate("shop"))
	for _, want := range []string{
		"## ❌ FAIL: `shop`, release `shop`", "0 of 4 checks passed, 2 failed, 2 inconclusive, over 40 runs and 1,250 calls.",
		"### Against `shop`: 1 regression", "| 90.0% | 50.0% | &lt;0.001 |", "### Checks",
		"| ❌&nbsp;fail | `error_rate` | 5.04% | 1.0% to 15.0% | ≤ 5% | 63 of 1,250 calls; the worst is shop |",
		"inconclusive | `selection_accuracy` | - |  | ≥ 90% | no ground truth |",
		"- Look at a run: `mcpcert show shop --suite 'my suite.yaml'`", "<details><summary>Faults", "Certificate `3f9a1c`",
	} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("no %q in\n%s", want, rest)
		}
		rest = after
	}
}

func TestMarkdownFitsInAComment(t *testing.T) {
	for _, recorded := range []string{"x", strings.Repeat("`|", 500), strings.Repeat("😀", 1000), strings.Repeat("@ a ", 300)} {
		c := regressedCertificate(recorded)
		c.ID, c.Version = recorded, recorded
		for i := range 400 {
			c.Metrics[fmt.Sprintf("error_rate[%d%s]", i, recorded)] = c.Metrics["error_rate"]
		}
		c.Warnings, c.Caveats = slices.Repeat(c.Warnings, 400), slices.Repeat(c.Caveats, 400)
		c.Tools, c.FailedTasks = slices.Repeat(c.Tools, 400), slices.Repeat(c.FailedTasks, 400)
		c.Baseline.Changes, c.Baseline.Notes = slices.Repeat(c.Baseline.Changes, 400), c.Warnings
		text := writtenBy(t, Markdown, c)
		if len(text) > 63_000 || strings.Count(text, "<details>") != strings.Count(text, "</details>") {
			t.Errorf("%.8q: %d bytes, with %d folds opened", recorded, len(text), strings.Count(text, "<details>"))
		}
		for _, want := range []string{"FAIL", "### Against", "### Checks", "`error_rate`", " more.", "\nCertificate "} {
			if !strings.Contains(text, want) {
				t.Errorf("%.8q: no %q", recorded, want)
			}
		}
	}
}
