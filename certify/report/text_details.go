package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// How many rows of each table are shown. The JSON has more.
const (
	shownTasks  = 5
	shownTools  = 8
	shownErrors = 5
)

func (p *page) grading(c *certify.Certificate) {
	summary := gradingSummary(c)
	if len(summary) == 0 {
		return
	}
	p.heading("Runs")
	for _, line := range summary {
		p.line(unstyled("  " + line))
	}
	if len(c.FailedTasks) == 0 {
		return
	}
	p.heading(partOf("Failed tasks", shownTasks, c.Grading.FailedTasks))
	g := &grid{indent: "  ", align: "lrll"}
	g.add(headerRow("task", "failed", "run", "first fault")...)
	for _, task := range c.FailedTasks[:min(len(c.FailedTasks), shownTasks)] {
		fault := task.Message
		if task.Fault != "" {
			fault = string(task.Fault) + ": " + fault
		}
		g.add(shortName(task.Task), unstyled(fmt.Sprintf("%d of %d", task.Failed, task.Trials)), unstyled(task.Run),
			unstyled(termtext.Line(fault, messageWidth+20)))
	}
	p.grid(g)
}

func gradingSummary(c *certify.Certificate) []string {
	var lines []string
	g := c.Grading
	if g.Passed+g.Failed+g.Ungraded > 0 {
		line := wording.Number(g.Passed) + " passed"
		if g.Recovered > 0 {
			line += fmt.Sprintf(" (%s after a recovery)", wording.Number(g.Recovered))
		}
		line += fmt.Sprintf(", %s failed", wording.Number(g.Failed))
		if g.Passed == 0 && c.Suite == nil && c.Rules != nil {
			line = wording.Number(g.Failed) + " failed; with no suite, keeping the rules passes no run"
		}
		if g.Ungraded > 0 {
			line += fmt.Sprintf(", %s ungraded", wording.Number(g.Ungraded))
		}
		if g.Progress != nil {
			line += fmt.Sprintf("; %s of the expected steps were done", wording.Percent(*g.Progress, 0))
		}
		lines = append(lines, line)
	}
	if g.Compared > 0 {
		line := fmt.Sprintf("the runs' own outcomes agree in %s of %s", wording.Number(g.Agreed), wording.Number(g.Compared))
		if g.DisagreedRun != "" {
			line += "; one that differs is " + g.DisagreedRun
		}
		lines = append(lines, line)
	}
	return append(lines, pathSummary(c)...)
}

func partOf(title string, shown, all int) string {
	if all <= shown {
		return title
	}
	return fmt.Sprintf("%s, the worst %d of %s", title, shown, wording.Number(int64(all)))
}

func (p *page) tools(c *certify.Certificate) {
	if len(c.Tools) == 0 {
		return
	}
	p.heading(partOf("Tools", shownTools, len(c.Tools)))
	g := &grid{indent: "  ", align: "lrrrrrrrl"}
	g.add(headerRow("tool", "calls", "failed", "expected errors", "unlisted", "invalid", "p50", "p95", "run")...)
	for _, tool := range c.Tools[:min(len(c.Tools), shownTools)] {
		failed := unstyled("0")
		if tool.Failed > 0 {
			failed = unstyled(fmt.Sprintf("%s (%s)", wording.Number(tool.Failed), wording.Percent(*tool.ErrorRate, 0)))
		}
		g.add(toolLabel(c, tool.Server, tool.Tool), unstyled(wording.Number(tool.Calls)), failed,
			ifAny(tool.ExpectedErrors), ifAny(tool.Unlisted), ifAny(tool.InvalidArguments),
			ifTimed(tool.LatencyP50), ifTimed(tool.LatencyP95), unstyled(cmp.Or(tool.Run, tool.SlowestRun)))
	}
	g.dropEmptyColumns()
	p.grid(g)
}

// dropEmptyColumns clears each title that has nothing under it.
func (g *grid) dropEmptyColumns() {
	for i := range g.rows[0] {
		if !slices.ContainsFunc(g.rows[1:], func(row []piece) bool { return row[i].text != "" }) {
			g.rows[0][i].text = ""
		}
	}
}

func ifAny(n int64) piece {
	if n == 0 {
		return piece{}
	}
	return unstyled(wording.Number(n))
}

func ifTimed(seconds *float64) piece {
	if seconds == nil {
		return piece{}
	}
	return unstyled(wording.Seconds(*seconds))
}

// toolLabel names a tool's server too where there are several.
func toolLabel(c *certify.Certificate, server, tool string) piece {
	if server != "" && slices.ContainsFunc(c.Tools, func(t certify.Tool) bool { return t.Server != server }) {
		return unstyled(termtext.Line(server, nameWidth/2) + "/" + termtext.Line(tool, nameWidth))
	}
	return shortName(tool)
}

func (p *page) errors(c *certify.Certificate, title string, expected bool, terminal Terminal) {
	g := &grid{indent: "  ", align: "rlll"}
	g.add(headerRow("calls", "tool", "run", "error")...)
	kinds := slices.DeleteFunc(slices.Clone(c.Errors), func(k certify.ErrorKind) bool { return k.Expected != expected })
	for _, kind := range kinds[:min(len(kinds), shownErrors)] {
		g.add(unstyled(wording.Number(kind.Calls)), toolLabel(c, kind.Server, kind.Tool), unstyled(kind.Run),
			unstyled(termtext.Line(cmp.Or(kind.Signature, string(kind.Outcome)), messageWidth)))
		if terminal.Example == nil {
			continue
		}
		if example := terminal.Example(kind); example != "" && example != kind.Signature {
			g.add(piece{}, piece{}, piece{}, piece{termtext.Line("as in: "+example, messageWidth), inkFaint})
		}
	}
	if len(g.rows) > 1 {
		p.heading(title)
		p.grid(g)
	}
}
