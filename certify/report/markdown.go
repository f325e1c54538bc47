package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
)

var mdMark = map[certify.Verdict]string{certify.Pass: "✅", certify.Fail: "❌", certify.Inconclusive: "⚠️"}

// Markdown writes a certificate for a pull request or a job's summary: the verdict, what changed, the checks, what to
// do next, and the details folded. It always fits in a comment on GitHub.
func Markdown(w io.Writer, c *certify.Certificate) error {
	p := &mdPage{}
	p.verdict(c)
	p.baseline(c)
	p.checks(c)
	if steps := nextSteps(c, Terminal{}); len(steps) > 0 {
		p.block("### Next", mdList(steps))
	}
	p.details(c)
	if p.cut {
		p.text.WriteString("Parts are left out to fit a comment. The certificate's JSON has them.\n\n")
	}
	_, err := fmt.Fprintf(w, "%sCertificate %s, made %s UTC by mcpcert %s.\n", &p.text,
		mdName(c.ID), c.Time.UTC().Format("2006-01-02 15:04"), mdName(c.Version))
	return err
}

func (p *mdPage) verdict(c *certify.Certificate) {
	p.block(fmt.Sprintf("## %s %s: %s, release %s", mdMark[c.Verdict], mdProse(verdictWord(c.Verdict).text),
		mdName(c.Agent), mdName(c.Release)))
	p.block(fmt.Sprintf("%s, over %s and %s.", checkCounts(c), wording.Count(c.Runs, "run"), wording.Count(c.Calls, "call")))
	if len(c.Caveats) > 0 {
		p.block("**Caveats:** " + mdProse(strings.Join(c.Caveats, "; ")))
	}
}

// checkCounts says how the checks came out.
func checkCounts(c *certify.Certificate) string {
	failed, open := len(metricsWith(c, certify.Fail)), len(metricsWith(c, certify.Inconclusive))
	passed := len(metricsWith(c, certify.Pass))
	counts := fmt.Sprintf("%d of %s passed", passed, wording.Count(int64(failed+open+passed), "check"))
	if failed > 0 {
		counts += fmt.Sprintf(", %d failed", failed)
	}
	if open > 0 {
		counts += fmt.Sprintf(", %d inconclusive", open)
	}
	return counts
}

// checks puts the worst first, which is also what is kept if they do not all fit.
func (p *mdPage) checks(c *certify.Certificate) {
	var rows []string
	for _, m := range slices.Concat(
		metricsWith(c, certify.Fail), metricsWith(c, certify.Inconclusive), metricsWith(c, certify.Pass),
	) {
		evidence := mdProse(m.Evidence)
		if m.Reason != "" {
			evidence = strings.TrimPrefix(evidence+"; "+mdProse(m.Reason), "; ")
		}
		rows = append(rows, mdRow(mdMark[m.Verdict]+"&nbsp;"+string(m.Verdict), mdName(m.Name), figure(m, m.Value),
			interval(m), thresholdIfAny(m), evidence))
	}
	if len(rows) > 0 {
		titles := []string{"Verdict", "Check", "Value", boundsTitle(c), "Threshold", "Evidence"}
		p.block("### Checks", mdTable("llrlll", titles, rows, len(rows)))
	}
}

func boundsTitle(c *certify.Certificate) string {
	if c.Confidence == nil {
		return "Bounds"
	}
	return wording.Exact(*c.Confidence*100) + "% bounds"
}

func thresholdIfAny(m certify.Metric) string {
	if m.Threshold == nil {
		return ""
	}
	return threshold(m)
}

func (p *mdPage) details(c *certify.Certificate) {
	if len(c.Warnings) > 0 {
		p.folded(wording.Count(int64(len(c.Warnings)), "warning"), mdList(c.Warnings))
	}
	p.listing("Runs and failed tasks", func(t *page) { t.grading(c); t.breakdown(c) })
	p.listing("Faults", func(t *page) { t.faultKinds(c) })
	p.listing("Rules", func(t *page) { t.rules(c) })
	p.listing("Judge", func(t *page) { t.judged(c) })
	p.listing("Tools and errors", func(t *page) {
		t.tools(c)
		t.errors(c, "Commonest errors", false, Terminal{})
		t.errors(c, "Expected errors, which are no failures", true, Terminal{})
	})
	p.listing("Earlier releases", func(t *page) { t.history(c) })
	p.listing("Every figure, by category", func(t *page) { t.checks(c) })
}

// listing folds a part of the text report, unless it is empty.
func (p *mdPage) listing(title string, write func(*page)) {
	t := &page{}
	write(t)
	if text := strings.Trim(t.text.String(), "\n"); text != "" {
		p.folded(title, mdListing(text))
	}
}
