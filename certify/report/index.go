package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/look"
)

// Night is what one nightly certification found.
type Night struct {
	Time     time.Time // in the zone in which it is to be shown
	Since    time.Time // the start of its window; zero for none
	Releases []NightRelease
}

// NightRelease is a release that was certified, one that could not be, or an agent that has gone silent.
type NightRelease struct {
	Agent, Release string
	Certificate    *certify.Certificate // nil when Silent, or with a Problem
	Previous       certify.Verdict      // the verdict before this one; empty for none
	Report         string               // the path of its report from the index, with slashes
	Silent         bool
	LastSeen       time.Time // of a silent agent
	Problem        string    // why it could not be certified
}

// Index writes the page that leads to a night's reports, with the worst first.
func Index(w io.Writer, night Night) error {
	page := indexPage{Night: night}
	for _, release := range night.Releases {
		page.Rows = append(page.Rows, newIndexRow(release))
	}
	slices.SortStableFunc(page.Rows, func(a, b indexRow) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.Agent, b.Agent))
	})
	body, err := renderHTML("index", page)
	if err != nil {
		return err
	}
	return writeDocument(w, page.Gist()+": "+night.Time.Format("2 Jan 2006"), body)
}

type indexPage struct {
	Night
	Rows []indexRow
}

type indexRow struct {
	NightRelease
	Verdict  certify.Verdict // Silent too, and empty where there is no certificate
	URL      string
	Gist     string
	Findings []finding
	More     int // findings that are left to the report
}

func newIndexRow(release NightRelease) indexRow {
	const shown = 4
	row := indexRow{NightRelease: release}
	if release.Report != "" { // a path, whatever it holds: never a scheme, a host or a fragment
		row.URL = "./" + (&url.URL{Path: strings.TrimLeft(release.Report, "/")}).EscapedPath()
	}
	switch c := release.Certificate; {
	case release.Silent:
		row.Verdict = Silent
	case c != nil:
		all := findingsOf(c)
		row.Verdict, row.Gist, row.More = c.Verdict, checksInWords(c), max(len(all)-shown, 0)
		for _, f := range all[:len(all)-row.More] {
			f.Requirement = requirement(f.Metric)
			row.Findings = append(row.Findings, f)
		}
	}
	return row
}

// indexOrder runs from the best to the worst. To know nothing of a release is worse than to be unsure of it.
var indexOrder = []certify.Verdict{certify.Off, certify.Pass, certify.Inconclusive, Silent, "", certify.Fail}

// Worse reports whether the row is worse than the last time.
func (r indexRow) Worse() bool {
	return r.Previous != "" && r.Verdict != certify.Pass &&
		slices.Index(indexOrder, r.Verdict) > slices.Index(indexOrder, r.Previous)
}

// Regressed reports whether the release is worse than its predecessor beyond chance.
func (r indexRow) Regressed() bool {
	return r.Certificate != nil && r.Certificate.Baseline != nil && len(r.Certificate.Baseline.Regressions) > 0
}

// Regressions are the rows that have regressed.
func (p indexPage) Regressions() []indexRow {
	return slices.DeleteFunc(slices.Clone(p.Rows), func(r indexRow) bool { return !r.Regressed() })
}

// Unchanged reports whether every row has an earlier verdict, and nothing is worse in any way.
func (p indexPage) Unchanged() bool {
	return !slices.ContainsFunc(p.Rows, func(r indexRow) bool { return r.Previous == "" || r.Worse() || r.Regressed() })
}

func (r indexRow) weight() int {
	weight := 2 * slices.Index(indexOrder, r.Verdict)
	if r.Worse() || r.Regressed() {
		weight++
	}
	return weight
}

func (p indexPage) Count(verdict certify.Verdict) (rows int) {
	for _, row := range p.Rows {
		if row.Verdict == verdict {
			rows++
		}
	}
	return rows
}

// Tone is the class that colours the night.
func (p indexPage) Tone() certify.Verdict {
	if len(p.Rows) == 0 {
		return certify.Off
	}
	return cmp.Or(p.Rows[0].Verdict, certify.Fail)
}

func (p indexPage) Gist() string {
	var parts []string
	for _, kind := range []struct {
		verdict      certify.Verdict
		noun, ending string
	}{
		{certify.Fail, "release", "failed"}, {"", "release", "could not be certified"}, {Silent, "agent", "went silent"},
		{certify.Inconclusive, "release", "could not be settled"},
	} {
		if n := p.Count(kind.verdict); n > 0 {
			parts = append(parts, look.Count(n, kind.noun)+" "+kind.ending)
		}
	}
	switch passed := p.Count(certify.Pass); {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case passed > 0:
		return fmt.Sprintf("%s of %s passed", look.Number(passed), look.Count(len(p.Rows), "release"))
	}
	return "Nothing was certified"
}

// Worsened counts the rows that are worse than the last time.
func (p indexPage) Worsened() int {
	return len(slices.DeleteFunc(slices.Clone(p.Rows), func(r indexRow) bool { return !r.Worse() }))
}

func (p indexPage) When(t time.Time) string { return t.In(p.Time.Location()).Format(htmlTime) }
