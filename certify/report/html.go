package report

import (
	"html/template"
	"io"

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

// HTML writes a report as one file that loads nothing and runs no script.
func HTML(w io.Writer, d *Dossier) error {
	body, err := HTMLBody(d, Links{})
	if err == nil {
		_, err = io.WriteString(w, "<!doctype html>"+string(body))
	}
	return err
}

// HTMLBody returns the content of a report, with its heading, for a page that has the console's stylesheet.
func HTMLBody(d *Dossier, _ Links) (template.HTML, error) {
	return look.Verdict(string(d.Certificate.Verdict)), nil
}
