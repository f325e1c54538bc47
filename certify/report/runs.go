package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// rowsABlock is how many rows a RunList holds before it writes them.
const rowsABlock = 1000

// RunList writes graded runs as a table, a line for each and a block at a time.
type RunList struct {
	out      io.Writer
	terminal Terminal
	table    grid

	runs, recovered int64
	grades          map[telemetry.Fact]int64
	agent, release  string // of every run; one is empty if they differ
	example         string // a run to look at: the last that failed, else the last
}

// NewRunList starts a list, which End must end.
func NewRunList(w io.Writer, terminal Terminal) *RunList {
	l := &RunList{out: w, terminal: terminal, table: grid{align: "lllllrrll"}, grades: map[telemetry.Fact]int64{}}
	l.table.add(headerRow("RUN", "STARTED", "AGENT", "RELEASE", "TASK", "CALLS", "ERRORS", "GRADE", "")...)
	return l
}

// Add appends a run.
func (l *RunList) Add(run *telemetry.Run, g grade.Grade) error {
	l.count(run, g)
	l.table.add(
		unstyled(run.Run), piece{moment(run.Start), inkFaint}, shortName(run.Agent), shortName(run.Release),
		shortName(run.Task), unstyled(strconv.Itoa(len(run.Calls))), ifAny(int64(g.Errors)), gradeWord(g.Passed),
		unstyled(withJudge(gradeCause(g), g)),
	)
	if l.runs%rowsABlock != 0 {
		return nil
	}
	return l.block().writeTo(l.out)
}

func (l *RunList) count(run *telemetry.Run, g grade.Grade) {
	if l.runs++; l.runs == 1 {
		l.agent, l.release = run.Agent, run.Release
	} else if run.Agent != l.agent || run.Release != l.release {
		l.agent = ""
	}
	l.grades[g.Passed]++
	if g.Recovered {
		l.recovered++
	}
	if g.Passed == telemetry.No || l.grades[telemetry.No] == 0 {
		l.example = run.Run
	}
}

// block takes the rows that are waiting.
func (l *RunList) block() *page {
	p := &page{colour: l.terminal.Colour}
	p.grid(&l.table)
	l.table.rows = nil
	return p
}

// End writes the rest of the table, and its sum. Where a short list is all of one release, only the sum names that.
func (l *RunList) End() error {
	sum := wording.Count(l.runs, "run")
	if l.agent != "" && l.release != "" {
		sum += fmt.Sprintf(" of %s, release %s", shortName(l.agent).text, shortName(l.release).text)
		if l.runs < rowsABlock {
			for _, row := range l.table.rows {
				row[2], row[3] = piece{}, piece{}
			}
		}
	}
	p := l.block()
	p.line()
	p.line(piece{sum + ": " + l.counts(), inkBold})
	p.line(piece{"Look at one: " + l.terminal.show(l.example), inkFaint})
	return p.writeTo(l.out)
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
	switch certain := certainFaults(g.Faults); {
	case g.Review != nil && certain > 0:
		return labelCause(g) + ": " + termtext.Line(g.Faults[0].Message, width)
	case g.Review != nil:
		return labelCause(g)
	case g.Passed != telemetry.No && !g.Recovered && certain > 0:
		return termtext.Line("! "+g.Faults[0].Message, width)
	case g.Passed != telemetry.No && !g.Recovered && len(g.Faults) > 0:
		return termtext.Line("? "+g.Faults[0].Message, width)
	case g.Passed == telemetry.NotKnown:
		return termtext.Line(g.Ungraded, width)
	case g.Task == nil && !g.BrokeRule():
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
