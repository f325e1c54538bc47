package review

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// WriteCSV writes a row for each label. No cell can act as a formula in a spreadsheet, or as a command to a terminal.
func WriteCSV(w io.Writer, labels []Label) error {
	rows := [][]string{{
		"time", "reviewer", "agent", "release", "run", "task", "label", "faults", "comment", "queue", "status",
		"automatic", "by_task", "by_rules", "by_judge",
	}}
	word := map[telemetry.Fact]string{telemetry.Yes: "pass", telemetry.No: "fail"}
	for _, l := range labels {
		row := []string{
			l.Time.UTC().Format(time.RFC3339), l.Reviewer, l.Agent, l.Release, l.Run, l.Task, word[l.Passed],
			l.FaultList(), l.Comment, l.Queue, l.Status,
			word[l.Automatic], word[l.Opinions.Task], word[l.Opinions.Rules], word[l.Opinions.Judge],
		}
		for i := range row {
			row[i] = inert(row[i])
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// FaultList writes the label's faults on one line.
func (l Label) FaultList() string {
	var items []string
	for _, f := range l.Faults {
		item := f.Type
		if f.Call > 0 {
			item += fmt.Sprint(" at call ", f.Call)
		}
		if f.Message != "" {
			item += ": " + f.Message
		}
		items = append(items, item)
	}
	return strings.Join(items, "; ")
}

// inert puts an apostrophe before whatever could start a formula: at the start of the cell, and after a semicolon,
// where a spreadsheet in many locales starts a new cell.
func inert(cell string) string {
	parts := strings.Split(termtext.Line(cell, 0), ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
