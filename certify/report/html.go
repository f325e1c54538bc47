package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/internal/look"
)

// Links give the addresses of a console's pages. Where one is nil, a run leads to its example within the report,
// and a certificate or a release is only named.
type Links struct {
	// Run leads to a run, and to one of its calls, counted from 1, unless call is 0.
	Run         func(agent, release, run string, call int) string
	Certificate func(agent, release, id string) string
	Release     func(agent, release string) string
}

// HTML writes a report as one file that loads nothing and runs no script. Since such a file is passed around, it
// holds of answers, arguments and results only what a fault quotes.
func HTML(w io.Writer, d *Dossier) error {
	body, err := HTMLBody(d, Links{})
	if err != nil {
		return err
	}
	c := d.Certificate
	return writeDocument(w, fmt.Sprintf("%s: %s %s", capitalised(string(c.Verdict)), c.Agent, c.Release), body)
}

// HTMLBody returns the content of a report, with its heading, for a page that has the console's stylesheet.
func HTMLBody(d *Dossier, links Links) (template.HTML, error) {
	if d == nil || d.Certificate == nil {
		return "", errors.New("a report needs a certificate")
	}
	return renderHTML("certificate", &htmlView{Certificate: d.Certificate, dossier: d, links: links})
}

//go:embed templates
var templateFiles embed.FS

var htmlTemplates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(look.Funcs()).Funcs(template.FuncMap{
		"figure": figure, "interval": interval, "amount": amount, "chance": pValue, "list": wording.List,
		"words": func(name any) string { return inWords(fmt.Sprint(name)) }, "title": metricTitle, "gauge": metricGauge,
		"bounds": boundsTitle, "share": shareBar, "sentence": asSentence,
	}).ParseFS(templateFiles, "templates/*.html")
})

func renderHTML(name string, data any) (template.HTML, error) {
	templates, err := htmlTemplates()
	if err != nil {
		return "", fmt.Errorf("reading the report's templates: %w", err)
	}
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name, data); err != nil {
		return "", fmt.Errorf("writing the report: %w", err)
	}
	return template.HTML(page.String()), nil //nolint:gosec // the output of html/template
}

// writeDocument makes a file of a body. Its policy allows the one stylesheet, by its digest.
func writeDocument(w io.Writer, title string, body template.HTML) error {
	style := strings.ReplaceAll(look.Stylesheet, "\r\n", "\n") // as a browser reads it before it takes the digest
	digest := sha256.Sum256([]byte(style))
	page, err := renderHTML("document", struct {
		Title, Digest string
		Style         template.CSS
		Body          template.HTML
	}{title, base64.StdEncoding.EncodeToString(digest[:]), template.CSS(style), body}) //nolint:gosec // our own
	if err == nil {
		_, err = io.WriteString(w, string(page))
	}
	return err
}

func metricGauge(m certify.Metric) template.HTML {
	verdict := string(m.Verdict)
	if m.Verdict == certify.Off {
		verdict = ""
	}
	return look.Gauge(look.Reading{
		Axis: metricAxis(m), Value: m.Value, Low: m.Low, High: m.High, Threshold: m.Threshold,
		HigherIsBetter: m.Better == certify.Higher, Verdict: verdict,
	})
}

func metricAxis(m certify.Metric) look.Axis {
	axis := look.Axis{Title: metricTitle(m.Name)}
	switch m.Unit {
	case certify.Rate:
		axis.Format, axis.Max = look.Percent, 1
	case certify.Seconds:
		axis.Format = look.Seconds
	case certify.Count, certify.Mean:
	}
	return axis
}

func shareBar(part, whole int64, verdict string) template.HTML {
	return look.Bar(float64(part)/float64(max(whole, 1)), verdict, look.Number(part)+" of "+look.Number(whole))
}
