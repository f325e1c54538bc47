package mock

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpcert/mcpcert/internal/access"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// maxSessions are kept; one more ends the longest unused.
	maxSessions = 10_000
)

type handler struct {
	*Server
	open *lru.Cache[string, struct{}]
}

// Handler serves Streamable HTTP at any path. It asks for no credentials, so it is for a loopback listener, and refuses
// any other Host or Origin.
func (s *Server) Handler() http.Handler {
	h := &handler{Server: s}
	h.open, _ = lru.New[string, struct{}](maxSessions)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := r.Header.Get(sessionHeader)
	_, isOpen := h.open.Get(session)
	switch {
	case isForeign(r):
		refuse(w, http.StatusForbidden, "The mock answers only to localhost")
	case strings.HasPrefix(r.URL.Path, "/.well-known/"):
		refuse(w, http.StatusNotFound, "The mock needs no authorization")
	case session != "" && !isOpen:
		refuse(w, http.StatusNotFound, "The session has ended: initialize again")
	case r.Method == http.MethodDelete && isOpen:
		h.end(session)
		w.WriteHeader(http.StatusNoContent)
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "The mock speaks Streamable HTTP: POST each message")
	default:
		h.post(w, r, session)
	}
}

func isForeign(r *http.Request) bool {
	return r.Host != "" && !access.IsLoopback(r.Host) || slices.ContainsFunc(r.Header["Origin"], func(origin string) bool {
		u, err := url.Parse(origin)
		return err != nil || !access.IsLoopback(u.Host)
	})
}

func (h *handler) end(session string) {
	h.open.Remove(session)
	for _, key := range h.callers.Keys() {
		if key.session == session {
			h.callers.Remove(key)
		}
	}
}

func (h *handler) post(w http.ResponseWriter, r *http.Request, session string) {
	message, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		send(w, http.StatusRequestEntityTooLarge, envelope(nil, tooLarge()))
		return
	}
	status := http.StatusBadRequest // unless a request can be read
	reply := exchange(message, func(asked *request) (a answer) {
		if asked.method == methodInitialize {
			session = telemetry.MockVersion + "-" + rand.Text()
			h.open.Add(session, struct{}{})
			w.Header().Set(sessionHeader, session)
		}
		status, a = h.serve(r, session, asked)
		return a
	})
	if reply == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	send(w, status, reply)
}

func (h *handler) serve(r *http.Request, session string, asked *request) (int, answer) {
	version := r.Header.Get(versionHeader)
	if name := mismatchedHeader(r.Header, asked); name != "" {
		return http.StatusBadRequest, failure(codeHeaderMismatch, "The header "+name+" is missing, or does not match the body")
	}
	if version != "" && asked.method != methodInitialize && !slices.Contains(revisions, version) {
		return http.StatusBadRequest, unsupported(version)
	}
	a := h.respond(r.Context(), origin{session, r.Header}, asked)
	switch {
	case asked.method == "":
		return http.StatusBadRequest, a
	case a.isError && version == modern && asked.method != telemetry.MethodToolCall:
		return http.StatusNotFound, a // no such method
	}
	return http.StatusOK, a
}

// mismatchedHeader names a header that should repeat a part of a modern request's body, and does not.
func mismatchedHeader(header http.Header, r *request) string {
	switch version := header.Get(versionHeader); {
	case r.method == methodInitialize || r.revision == "" && version != modern:
	case r.revision != version:
		return versionHeader
	case version != modern:
	case header.Get("Mcp-Method") != r.method:
		return "Mcp-Method"
	case r.method == telemetry.MethodToolCall && decodeHeader(header.Get("Mcp-Name")) != r.params.text("name"):
		return "Mcp-Name"
	}
	return ""
}

func decodeHeader(value string) string {
	if inner, encoded := strings.CutPrefix(value, "=?base64?"); encoded {
		if plain, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(inner, "?=")); err == nil {
			return string(plain)
		}
	}
	return value
}

func refuse(w http.ResponseWriter, status int, message string) {
	send(w, status, envelope(nil, failure(codeInvalidRequest, message)))
}

func send(w http.ResponseWriter, status int, reply json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply) // a client that has gone needs no answer
}
