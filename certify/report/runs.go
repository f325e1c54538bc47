package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// RunList gathers graded runs into a table, a line for each. Its zero value is empty.
type RunList struct {
	rows      [][]piece
	grades    map[telemetry.Fact]int64
	recovered int64
	releases  map[[2]string]bool // by agent and release
	example   string             // a run to look at: the last that failed, else the last
}

// Add appends a run. The list keeps only its line.
func (l *RunList) Add(run *telemetry.Run, g grade.Grade) {
	if l.grades == nil {
		l.grades, l.releases = map[telemetry.Fact]int64{}, map[[2]string]bool{}
	}
	l.grades[g.Passed]++
	l.releases[[2]string{run.Agent, run.Release}] = true
	if g.Recovered {
		l.recovered++
	}
	if g.Passed == telemetry.No || l.grades[telemetry.No] == 0 {
		l.example = run.Run
	}
	l.rows = append(l.rows, []piece{
		unstyled(run.Run), {moment(run.Start), inkFaint}, shortName(run.Agent), shortName(run.Release), shortName(run.Task),
		unstyled(strconv.Itoa(len(run.Calls))), ifAny(int64(g.Errors)), gradeWord(g.Passed), unstyled(gradeCause(g)),
	})
}

// Write writes the table and its sum. Where all runs are of one release, it names that once.
func (l *RunList) Write(w io.Writer, terminal Terminal) error {
	g := &grid{align: "lllllrrll"}
	g.add(headerRow("RUN", "STARTED", "AGENT", "RELEASE", "TASK", "CALLS", "ERRORS", "GRADE", "")...)
	g.rows = append(g.rows, l.rows...)
	sum := wording.Count(int64(len(l.rows)), "run")
	if len(l.releases) == 1 && l.rows[0][2].text != "" && l.rows[0][3].text != "" {
		sum += fmt.Sprintf(" of %s, release %s", l.rows[0][2].text, l.rows[0][3].text)
		for _, row := range g.rows {
			row[2], row[3] = piece{}, piece{}
		}
	}
	p := &page{colour: terminal.Colour}
	p.grid(g)
	p.line()
	p.line(piece{sum + ": " + l.counts(), inkBold})
	p.line(piece{"Look at one: " + showCommand(&certify.Certificate{}, l.example, terminal), inkFaint})
	return p.writeTo(w)
}

func (l *RunList) counts() string {
	var counts []string
	if n := l.grades[telemetry.Yes]; l.recovered > 0 {
		counts = append(counts, fmt.Sprintf("%s passed (%s after a recovery)", wording.Number(n), wording.Number(l.recovered)))
	} else if n > 0 {
		counts = append(counts, wording.Number(n)+" passed")
	}
	if n := l.grades[telemetry.No]; n > 0 {
		counts = append(counts, wording.Number(n)+" failed")
	}
	if n := l.grades[telemetry.NotKnown]; n > 0 {
		counts = append(counts, wording.Number(n)+" ungraded")
	}
	return strings.Join(counts, ", ")
}

func gradeWord(passed telemetry.Fact) piece {
	switch passed {
	case telemetry.Yes:
		return piece{"pass", inkGreen}
	case telemetry.No:
		return piece{"fail", inkRed}
	}
	return piece{"ungraded", inkYellow}
}

// gradeCause says in a few words why a run got its grade.
func gradeCause(g grade.Grade) string {
	const width = 70
	switch {
	case g.Passed == telemetry.NotKnown:
		return termtext.Line(g.Ungraded, width)
	case g.Task == nil:
		return "by its own outcome"
	case g.Recovered:
		return "recovered"
	case len(g.Faults) == 0:
		return ""
	case len(g.Faults) == 1:
		return termtext.Line(g.Faults[0].Message, width)
	}
	return fmt.Sprintf("%s (+%d)", termtext.Line(g.Faults[0].Message, width), len(g.Faults)-1)
}
