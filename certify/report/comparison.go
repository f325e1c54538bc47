package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// ComparisonJSON writes a comparison for scripts.
func ComparisonJSON(w io.Writer, c *certify.Comparison) error {
	encoder := termtext.JSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}

// columns is a grid with a column for each release.
type columns struct {
	grid
	releases []certify.Compared
}

// row adds a row, unless no release has anything to put in it.
func (c *columns) row(name string, cell func(certify.Compared) piece) {
	row, filled := []piece{unstyled(name)}, false
	for _, release := range c.releases {
		p := cell(release)
		if filled = filled || p.text != "" && p.text != "-"; p.text == "" {
			p.text = "-"
		}
		row = append(row, p)
	}
	if filled {
		c.add(row...)
	}
}

// ComparisonText writes releases side by side for a person.
func ComparisonText(w io.Writer, c *certify.Comparison, terminal Terminal) error {
	t := &columns{grid{align: strings.Repeat("l", len(c.Releases)+1)}, c.Releases}
	t.row(shortName(c.Agent).text, func(r certify.Compared) piece { return piece{shortName(r.Release).text, inkBold} })
	t.row("verdict", func(r certify.Compared) piece { return verdictWord(r.Verdict) })
	t.row("runs", func(r certify.Compared) piece { return unstyled(wording.Number(r.Runs)) })
	t.row("tasks", func(r certify.Compared) piece { return ifAny(int64(r.Tasks)) })
	t.add(piece{})
	for _, category := range certify.Categories() {
		for _, m := range c.MetricsOf(category) {
			t.row(m.Name, func(r certify.Compared) piece { return metricCell(r.Metrics[m.Name]) })
		}
	}
	if !slices.ContainsFunc(c.Releases, func(r certify.Compared) bool { return len(r.PassK) > 1 }) {
		t.row("pass^1", passOnce)
	}
	t.add(piece{})
	for _, row := range usageRows(slices.ContainsFunc(c.Releases, func(r certify.Compared) bool { return r.Tasks > 0 })) {
		t.row(row.name, func(r certify.Compared) piece { return unstyled(amount(row.of(r.Usage))) })
	}
	t.row("worst fault", func(r certify.Compared) piece { return weakness(r.Weakest.Fault) })
	t.row("worst trap", func(r certify.Compared) piece { return weakness(r.Weakest.Trap) })

	p := &page{colour: terminal.Colour}
	p.grid(&t.grid)
	p.line(piece{"✓ passes its threshold, ✗ fails it, ? inconclusive", inkFaint})
	p.bullets("Against "+c.Releases[0].Release, findings(c.Releases[1:]))
	p.bullets("Caveats", caveats(c.Releases))
	return p.writeTo(w)
}

func metricCell(m certify.Metric) piece {
	if m.Verdict == certify.Off || m.Verdict == "" {
		return unstyled(figure(m, m.Value))
	}
	if m.Value == nil {
		return piece{verdictMark[m.Verdict], verdictInk[m.Verdict]}
	}
	return piece{figure(m, m.Value) + " " + verdictMark[m.Verdict], verdictInk[m.Verdict]}
}

func passOnce(r certify.Compared) piece {
	if chance, ok := r.PassK[1]; ok {
		return unstyled(wording.Percent(chance, 1))
	}
	return piece{}
}

func weakness(w *certify.Weakness) piece {
	if w == nil {
		return piece{}
	}
	return unstyled(fmt.Sprintf("%s (%s)", w.Kind, wording.Percent(float64(w.Failed)/float64(w.Runs), 0)))
}

func findings(releases []certify.Compared) (lines []string) {
	for _, r := range releases {
		b, finding := r.Baseline, "no regression found"
		switch {
		case len(b.Regressions) > 0:
			finding = "a regression in " + strings.Join(b.Regressions, ", ")
		case !b.Tested():
			finding = "nothing could be compared"
		}
		if b.PairedTasks > 0 {
			finding += fmt.Sprintf("; of %s, %d got worse and %d better",
				wording.Count(int64(b.PairedTasks), "paired task"), b.TasksWorse, b.TasksBetter)
		}
		if len(b.Tools) > 0 {
			finding += "; " + wording.Count(int64(len(b.Tools)), "change") + " to the tools"
		}
		lines = append(lines, strings.Join(append([]string{r.Release + ": " + finding + "."}, b.Notes...), " "))
	}
	return lines
}

func caveats(releases []certify.Compared) (lines []string) {
	for _, r := range releases {
		if len(r.Caveats) > 0 {
			lines = append(lines, r.Release+": "+strings.Join(r.Caveats, "; "))
		}
	}
	return lines
}
