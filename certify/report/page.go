// Package report writes certificates and runs for people and for scripts.
package report

import (
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// ink is a terminal's code for a colour or a weight.
type ink string

const (
	inkNone   ink = ""
	inkBold   ink = "1"
	inkFaint  ink = "2"
	inkRed    ink = "1;31"
	inkGreen  ink = "32"
	inkYellow ink = "33"
)

var verdictInk = map[certify.Verdict]ink{
	certify.Pass: inkGreen, certify.Fail: inkRed, certify.Inconclusive: inkYellow, certify.Off: inkFaint,
}

// piece is text in one ink. Whatever it holds, it is printed as text on one line.
type piece struct {
	text string
	ink  ink
}

func unstyled(text string) piece { return piece{text: text} }

// page gathers text for a terminal.
type page struct {
	colour bool
	text   strings.Builder
}

func (p *page) line(pieces ...piece) {
	var line strings.Builder
	for _, piece := range pieces {
		text := termtext.Line(piece.text, 0)
		if p.colour && piece.ink != inkNone && text != "" {
			text = "\x1b[" + string(piece.ink) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	p.text.WriteString(jobLine(strings.TrimRight(line.String(), " ")) + "\n")
}

func (p *page) heading(title string) {
	p.line()
	p.line(piece{title, inkBold})
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

// grid is rows whose pieces line up. The last piece of a row may run on over the columns after it.
type grid struct {
	indent string
	align  string // a letter a column: l or r
	rows   [][]piece
	widths []int // so far: a grid that is written again, with other rows, only widens
}

func (g *grid) add(row ...piece) { g.rows = append(g.rows, row) }

func (g *grid) runsOn(row []piece, column int) bool {
	return column == len(row)-1 && (len(row) < len(g.align) || g.align[column] == 'l')
}

func (p *page) grid(g *grid) {
	width := func(cell piece) int { return utf8.RuneCountInString(termtext.Line(cell.text, 0)) }
	if g.widths == nil {
		g.widths = make([]int, len(g.align))
	}
	widths := g.widths
	for _, row := range g.rows {
		for i, cell := range row {
			if !g.runsOn(row, i) {
				widths[i] = max(widths[i], width(cell))
			}
		}
	}
	for _, row := range g.rows {
		pieces := []piece{unstyled(g.indent)}
		for i, cell := range row {
			switch padding := unstyled(strings.Repeat(" ", max(widths[i]-width(cell), 0))); {
			case g.runsOn(row, i):
				pieces = append(pieces, cell)
			case widths[i] == 0:
			case g.align[i] == 'r':
				pieces = append(pieces, padding, cell, unstyled("  "))
			default:
				pieces = append(pieces, cell, padding, unstyled("  "))
			}
		}
		p.line(pieces...)
	}
}

func headerRow(titles ...string) []piece {
	row := make([]piece, len(titles))
	for i, title := range titles {
		row[i] = piece{title, inkFaint}
	}
	return row
}

var bareWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@%+=:,./-]+$`) })

// commandLine writes words so that a POSIX shell reads each as it is.
func commandLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !bareWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
