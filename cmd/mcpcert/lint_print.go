package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

const (
	fewLintRows    = 5  // of each check's warnings and notes; errors are all shown
	widestLintName = 48 // a longer name does not push the other rows aside
)

// lintPage is what lint found, sorted, and what it looked at.
type lintPage struct {
	format         format
	findings       []lint.Finding
	tools, servers int
	readErrors     bool
	failedCalls    int64
	serverHint     string
	full           bool
}

func (p *lintPage) print(to io.Writer) error {
	w := bufio.NewWriter(to)
	if p.format == formatJSON {
		lines := jsonLines(w)
		for _, finding := range p.findings {
			if err := lines.Encode(finding); err != nil {
				return err
			}
		}
		return w.Flush()
	}
	for rest := p.findings; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(f lint.Finding) bool {
			return f.Check != rest[0].Check || f.Severity != rest[0].Severity
		})
		if end < 0 {
			end = len(rest)
		}
		p.printCheck(w, rest[:end], colourful(to))
		rest = rest[end:]
	}
	p.printSummary(w)
	return w.Flush()
}

// printCheck prints the findings of one check and severity, and each of their fixes once.
func (p *lintPage) printCheck(w io.Writer, findings []lint.Finding, colour bool) {
	first, shown := findings[0], findings
	if !p.full && first.Severity != lint.Error && len(findings) > fewLintRows+1 {
		shown = findings[:fewLintRows]
	}
	heading := fmt.Sprintf("%s: %s", first.Severity, first.Check)
	if colour {
		ink := map[lint.Severity]string{lint.Error: "1;31", lint.Warning: "1;33", lint.Info: "1"}[first.Severity]
		heading = "\x1b[" + ink + "m" + heading + "\x1b[0m"
	}
	fmt.Fprintf(w, "%s (%d)\n", heading, len(findings))
	width := 0
	var fixes []string
	for _, f := range shown {
		width = min(max(width, utf8.RuneCountInString(p.name(f))), widestLintName)
		if !slices.Contains(fixes, f.Fix) {
			fixes = append(fixes, f.Fix)
		}
	}
	for _, fix := range fixes {
		for _, f := range shown {
			if f.Fix != fix {
				continue
			}
			if f.Run != "" {
				f.Message += " (run " + f.Run + ")"
			}
			fmt.Fprintf(w, "  %-*s  %s\n", width, p.name(f), termtext.Line(f.Message, 0))
		}
		fmt.Fprintf(w, "  Fix: %s\n", fix)
	}
	if more := len(findings) - len(shown); more > 0 {
		fmt.Fprintf(w, "  %d more: --only %s\n", more, first.Check)
	}
	fmt.Fprintln(w)
}

func (p *lintPage) name(f lint.Finding) string {
	name := cmp.Or(f.Tool, `""`)
	if p.servers > 1 {
		name = f.Server + "/" + name
	}
	return termtext.Line(name, 160)
}

func (p *lintPage) printSummary(w io.Writer) {
	counts := map[lint.Severity]int{}
	for _, f := range p.findings {
		counts[f.Severity]++
	}
	examined := counted(p.tools, "tool")
	if p.servers > 1 {
		examined += " of " + counted(p.servers, "server")
	}
	fmt.Fprintf(w, "%s: %s, %s, %s info.\n", examined,
		counted(counts[lint.Error], "error"), counted(counts[lint.Warning], "warning"),
		humanize.Comma(int64(counts[lint.Info])))
	switch {
	case p.failedCalls > 0:
		fmt.Fprintf(w, "Error messages were read from %s.\n", counted(int(p.failedCalls), "failed call"))
	case p.readErrors:
		fmt.Fprintln(w, "No error message was examined: no failed call to these tools is on record.")
	}
	if p.serverHint != "" {
		fmt.Fprintln(w, p.serverHint)
	}
}
