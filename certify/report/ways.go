package report

import (
	"io"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Way is one way in which a piece of work was done.
type Way struct {
	Run   string
	About string
	Grade grade.Grade
}

// Ways writes runs side by side, each with its grade and, if it failed, its first fault and the advice for that.
func Ways(w io.Writer, ways []Way, terminal Terminal) error {
	const width = 110
	g := &grid{indent: "  ", align: "lll"}
	for _, way := range ways {
		about := way.About
		switch {
		case way.Grade.Recovered:
			about += ": a recovery"
		case way.Grade.Passed == telemetry.Yes && len(way.Grade.Faults) == 0:
			about += ": no fault"
		}
		g.add(unstyled(way.Run), gradeWord(way.Grade.Passed), piece{about, inkBold})
		if way.Grade.Passed == telemetry.No {
			fault := way.Grade.Faults[0]
			g.add(piece{}, piece{}, unstyled(termtext.Line(string(fault.Type)+": "+fault.Message, width)))
			g.add(piece{}, piece{}, piece{"advice: " + fault.Advice, inkFaint})
		}
	}
	p := &page{colour: terminal.Colour}
	p.grid(g)
	return p.writeTo(w)
}
