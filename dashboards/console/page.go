package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/internal/look"
)

//go:embed pages
var pageFiles embed.FS

// frame is what the layout and a page's "body" are given.
type frame struct {
	view
	Version  string
	Here     string // the path and query of this page
	Query    url.Values
	API      string // the same as JSON, if it has that
	SignedIn bool
	Zone     *time.Location
}

// When writes a time in the console's zone.
func (f frame) When(t time.Time) string { return t.In(f.Zone).Format("2 Jan 2006, 15:04") }

// certificateTable is what the part "certificates" is given.
type certificateTable struct {
	Frame    frame
	List     *certificateList
	Labelled bool // each row names its release
}

func partFuncs() template.FuncMap {
	return template.FuncMap{
		"certificateTable": func(f frame, list *certificateList, labelled bool) certificateTable {
			return certificateTable{f, list, labelled}
		},
		// words makes a heading of one of our own names, such as tool_selection.
		"words": func(name any) string {
			text := strings.ReplaceAll(fmt.Sprint(name), "_", " ")
			return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):]
		},
	}
}

// pages holds each page's template, parsed when it is first asked for.
var pages sync.Map

// pageTemplate joins the layout, the parts that pages share (parts_*.html), and one page.
func pageTemplate(name string) (*template.Template, error) {
	if parsed, ok := pages.Load(name); ok {
		return parsed.(*template.Template), nil
	}
	parsed, err := template.New("layout.html").Funcs(look.Funcs()).Funcs(linkFuncs()).Funcs(partFuncs()).
		ParseFS(pageFiles, "pages/layout.html", "pages/parts_*.html", "pages/"+name+".html")
	if err == nil {
		pages.Store(name, parsed)
	}
	return parsed, err
}

func (c *console) writePage(w http.ResponseWriter, r *http.Request, status int, v view) {
	f := frame{
		view: v, Version: c.Version, Here: r.URL.RequestURI(), Query: r.URL.Query(), Zone: c.Zone,
		SignedIn: c.Token != "" && c.isSignedIn(r),
	}
	if status == http.StatusOK && v.Section != "" {
		f.API = "/api" + f.Here
	}
	var body bytes.Buffer
	page, err := pageTemplate(v.Template)
	if err == nil {
		err = page.Execute(&body, f)
	}
	if err != nil {
		c.Log.Error("a page could not be drawn", "page", v.Template, "error", err)
		http.Error(w, "the page could not be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}
