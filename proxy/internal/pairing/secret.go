package pairing

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/telemetry"
)

// minSecret is the length from which a part of a URL or of a session id is taken for a key.
const minSecret = 12

// Conceal keeps the keys in a server's path and query out of the errors on its route. Error pages repeat the URL, and
// the recorder, which never sees it, could not tell. It must be called before any request.
func (l *Ledger) Conceal(route *telemetry.Route, target string) { l.secrets[route] = secretsIn(target) }

func secretsIn(text string) []string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	return slices.DeleteFunc(parts, func(part string) bool {
		return len(part) < minSecret || !strings.ContainsFunc(part, unicode.IsLetter)
	})
}

// conceal leaves what a tool returned as it is, since that is graded.
func (l *Ledger) conceal(route *telemetry.Route, reply *telemetry.Reply) {
	if reply.Error == "" || reply.Outcome == telemetry.ToolError {
		return
	}
	for _, secret := range slices.Concat(l.secrets[route], secretsIn(reply.Peers.Session)) {
		reply.Error = strings.ReplaceAll(reply.Error, secret, telemetry.Redacted)
		reply.Result.JSON = bytes.ReplaceAll(reply.Result.JSON, []byte(secret), []byte(telemetry.Redacted))
	}
}
