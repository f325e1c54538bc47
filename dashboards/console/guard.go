package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/access"
)

// contentPolicy is the second defence against recorded text: were any to get through as markup, it could run nothing.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	sessionCookie = "mcpcert_session"
	sessionLife   = 30 * 24 * time.Hour
)

// guarded lets through the requests that may use the console. A few routes hold nothing recorded, and need no token.
func (c *console) guarded(routes http.Handler) http.Handler {
	open, bearing := http.NewServeMux(), access.Guard(c.Token, routes)
	forms := http.NewCrossOriginProtection()
	open.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	open.HandleFunc("GET /static/{file}", serveStatic)
	open.Handle("GET /favicon.ico", http.RedirectHandler("/static/icon.svg", http.StatusMovedPermanently))
	if c.Token != "" {
		open.HandleFunc("GET /sign-in", func(w http.ResponseWriter, r *http.Request) { c.askForToken(w, r, http.StatusOK, "") })
		open.Handle("POST /sign-in", forms.Handler(http.HandlerFunc(c.signIn)))
		open.Handle("POST /sign-out", forms.Handler(http.HandlerFunc(signOut)))
	}
	signedIn := forms.Handler(routes)
	open.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.Token != "" && c.isSignedIn(r):
			signedIn.ServeHTTP(w, r)
		case c.Token != "" && r.Method == http.MethodGet && r.Header.Get("Authorization") == "" &&
			strings.Contains(r.Header.Get("Accept"), "text/html"):
			http.Redirect(w, r, link("/sign-in", "next", r.URL.RequestURI()), http.StatusSeeOther)
		default:
			bearing.ServeHTTP(w, r)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		open.ServeHTTP(w, r)
	})
}

// session is a cookie's value: when it ends, and a proof that the token's holder said so. A new token ends them all.
func (c *console) session(end int64) string {
	proof := hmac.New(sha256.New, []byte(c.Token))
	fmt.Fprint(proof, "session until ", end)
	return fmt.Sprint(end, ".", hex.EncodeToString(proof.Sum(nil)))
}

func (c *console) isSignedIn(r *http.Request) bool {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false
	}
	digits, _, _ := strings.Cut(cookie.Value, ".")
	end, err := strconv.ParseInt(digits, 10, 64)
	return err == nil && time.Now().Unix() < end && hmac.Equal([]byte(cookie.Value), []byte(c.session(end)))
}

func (c *console) askForToken(w http.ResponseWriter, r *http.Request, status int, complaint string) {
	c.writePage(w, r, status, view{Template: "signin", Title: "Sign in", Data: problem{complaint}})
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 8<<10)
	if !access.SameToken(r.PostFormValue("token"), c.Token) {
		c.askForToken(w, r, http.StatusUnauthorized, "That is not the token.")
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: c.session(time.Now().Add(sessionLife).Unix()), Path: "/", MaxAge: int(sessionLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	http.Redirect(w, r, ownPath(r.URL.Query().Get("next")), http.StatusSeeOther)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", MaxAge: -1})
	http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
}
