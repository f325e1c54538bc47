package report

import (
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// Sizes in bytes, of which a character has at least one. GitHub refuses a comment of more than 65,536 characters; the
// rest is for the last lines, and for what a user's script puts around the report.
const (
	mdPageSize  = 56_000
	mdTableSize = 12_000
	mdListSize  = 5_000
)

// mdPage gathers blocks of Markdown, each whole or not at all.
type mdPage struct {
	text strings.Builder
	cut  bool
}

func (p *mdPage) block(parts ...string) {
	block := strings.Join(parts, "\n\n") + "\n\n"
	if p.text.Len()+len(block) > mdPageSize {
		p.cut = true
		return
	}
	p.text.WriteString(block)
}

// folded adds a block that opens on a click. The title is never recorded text.
func (p *mdPage) folded(title, body string) {
	p.block("<details><summary>"+title+"</summary>", body, "</details>")
}

// mdFit joins the first lines, as many as fit, and returns a note on the others, of all that there are.
func mdFit(lines []string, all, size int) (text, note string) {
	shown := 0
	for ; shown < len(lines) && len(lines[shown]) < size; shown++ {
		size -= len(lines[shown]) + 1
	}
	if shown < all {
		note = fmt.Sprintf("\n\nAnd %s more.", wording.Number(int64(all-shown)))
	}
	return strings.Join(lines[:shown], "\n"), note
}

func mdRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

// mdTable takes a letter for each column's alignment: l or r.
func mdTable(align string, titles, rows []string, all int) string {
	rule := strings.NewReplacer("l", "---|", "r", "--:|").Replace(align)
	text, note := mdFit(rows, all, mdTableSize)
	return mdRow(titles...) + "\n|" + rule + "\n" + text + note
}

func mdList(sentences []string) string {
	items := make([]string, len(sentences))
	for i, sentence := range sentences {
		items[i] = "- " + mdSentence(sentence)
	}
	text, note := mdFit(items, len(items), mdListSize)
	return text + note
}

// mdSentence keeps in one piece of code the command or the setting that advice ends with, so that it can be copied.
func mdSentence(sentence string) string {
	for _, mark := range [][2]string{{": mcpcert ", "mcpcert "}, {"in mcpcert.yaml: ", ""}} {
		if i := strings.Index(sentence, mark[0]); i >= 0 {
			i += len(mark[0]) - len(mark[1])
			return mdProse(sentence[:i]) + " " + mdCode(jobText(sentence[i:], mdProseWidth))
		}
	}
	return mdProse(sentence)
}

// mdListing shows a terminal's page as it is.
func mdListing(terminal string) string {
	lines := strings.Split(terminal, "\n")
	for i, line := range lines {
		lines[i] = termtext.Line(line, mdNameWidth+messageWidth)
	}
	text, note := mdFit(lines, len(lines), mdTableSize)
	text = withoutLongFences(text)
	fence := mdFence(text, 3)
	return fence + "text\n" + text + "\n" + fence + note
}
