package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// view is what a page shows. The API serves its Data.
type view struct {
	Template string // a file in pages/, without its extension
	Title    string
	Section  string // of the navigation: releases, runs, certificates or review
	Data     any
	// Pending says that part of Data is still being worked out. The page then loads itself again, and the API answers 202.
	Pending bool
}

// loader reads what a view shows.
type loader func(r *http.Request, store telemetry.Store) (view, error)

// show serves a view as a page at the path, and as JSON under /api.
func (c *console) show(path string, load loader) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		var v view
		store, err := c.Store(r.Context())
		if err == nil {
			v, err = load(r, store)
		}
		switch {
		case err != nil:
			c.fail(w, r, err)
		case wantsJSON(r) && v.Pending:
			w.Header().Set("Retry-After", "1")
			c.writeJSON(w, r, http.StatusAccepted, v.Data)
		case wantsJSON(r):
			c.writeJSON(w, r, http.StatusOK, v.Data)
		default:
			c.writePage(w, r, http.StatusOK, v)
		}
	}
	c.routes.HandleFunc("GET "+path, serve)
	c.routes.HandleFunc("GET /api"+path, serve)
}

// action makes a change. A browser is sent on to next, and a program is given result.
type action func(r *http.Request, store telemetry.Store) (next string, result any, err error)

// act serves an action to forms at the path, and to programs under /api.
func (c *console) act(path string, do action) {
	const mostPosted = 1 << 20
	serve := func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, mostPosted)
		var next string
		var result any
		store, err := c.Store(r.Context())
		if err == nil {
			next, result, err = do(r, store)
		}
		if remembered, ok := result.(interface{ cookie() *http.Cookie }); ok {
			http.SetCookie(w, remembered.cookie())
		}
		switch {
		case err != nil:
			c.fail(w, r, err)
		case wantsJSON(r):
			c.writeJSON(w, r, http.StatusOK, result)
		default:
			http.Redirect(w, r, ownPath(next), http.StatusSeeOther)
		}
	}
	c.routes.HandleFunc("POST "+path, serve)
	c.routes.HandleFunc("POST /api"+path, serve)
}

func wantsJSON(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// ownPath keeps a redirect that a request asked for on this site.
func ownPath(path string) string {
	strays := func(r rune) bool { return r < ' ' || r == '\\' }
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, strays) {
		return "/"
	}
	return path
}

// refusal is an error that is the request's own.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func notFound(format string, args ...any) error {
	return refusal{http.StatusNotFound, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// problem is an error as it is shown.
type problem struct {
	Error string `json:"error"`
}

func (c *console) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusServiceUnavailable
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	} else if !errors.Is(err, context.Canceled) {
		c.Log.Warn("a request failed", "route", r.Pattern, "error", err)
	}
	if wantsJSON(r) {
		c.writeJSON(w, r, status, problem{err.Error()})
		return
	}
	c.writePage(w, r, status, view{Template: "problem", Title: http.StatusText(status), Data: problem{err.Error()}})
}

func (c *console) writeJSON(w http.ResponseWriter, r *http.Request, status int, data any) {
	var body bytes.Buffer
	if err := termtext.JSONEncoder(&body).Encode(data); err != nil {
		c.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w)
}
