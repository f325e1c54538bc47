package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

func (p *page) history(c *certify.Certificate) {
	if len(c.Recent) > 0 {
		p.heading("Error rate in recent releases")
		g := &grid{indent: "  ", align: "lrrl"}
		for _, r := range c.Recent {
			g.add(shortName(r.Release), unstyled(figure(c.Metrics["error_rate"], r.ErrorRate)),
				unstyled(wording.Count(r.Calls, "call")), piece{string(r.Verdict), verdictInk[r.Verdict]})
		}
		p.grid(g)
	}
	if len(c.Recurring) == 0 {
		return
	}
	p.heading(partOf("Recurring errors", shownErrors, len(c.Recurring)))
	g := &grid{indent: "  ", align: "lrll"}
	g.add(headerRow("", "releases", "tool", "error, and its calls in each release")...)
	for _, kind := range c.Recurring[:min(len(c.Recurring), shownErrors)] {
		mark := piece{}
		if kind.Review {
			mark = piece{"review", inkYellow}
		}
		g.add(mark, unstyled(fmt.Sprintf("%d of %d", len(kind.Releases), kind.Of)), toolLabel(c, kind.Server, kind.Tool),
			unstyled(termtext.Line(cmp.Or(kind.Signature, string(kind.Outcome)), messageWidth)))
		g.add(piece{}, piece{}, piece{}, piece{errorCounts(kind.Releases), inkFaint})
	}
	p.grid(g)
}

func errorCounts(counts []certify.ErrorCount) string {
	var parts []string
	for _, count := range counts {
		calls := wording.Number(count.Calls)
		if count.AtLeast {
			calls = "at least " + calls
		}
		parts = append(parts, calls+" in "+shortName(count.Release).text)
	}
	return strings.Join(parts, ", ")
}
