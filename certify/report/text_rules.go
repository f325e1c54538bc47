package report

import (
	"cmp"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

func (p *page) rules(c *certify.Certificate) {
	if c.Rules == nil {
		return
	}
	p.heading("Rules")
	g := &grid{indent: "  ", align: "lrrrll"}
	g.add(headerRow("rule", "runs", "broken", "unjudged", "run", "")...)
	for _, rule := range c.Rules.Rules {
		broken, note := unstyled(wording.Number(rule.Broken)), piece{}
		switch {
		case rule.Broken > 0:
			broken.ink, note = inkRed, unstyled(string(rule.Fault)+":"+strings.TrimPrefix(rule.Message, rule.Name+":"))
		case rule.Unjudged > 0:
			note = piece{rule.Doubt, inkYellow}
		case rule.Runs == 0:
			note = piece{"no run touched it", inkFaint}
		}
		note.text = termtext.Line(note.text, messageWidth+20)
		g.add(shortName(rule.Name), unstyled(wording.Number(rule.Runs)), broken, ifAny(rule.Unjudged),
			unstyled(cmp.Or(rule.Run, rule.UnjudgedRun)), note)
	}
	g.dropEmptyColumns()
	p.grid(g)
}
