// Package proxy relays MCP over stdio and HTTP, and reports each request with its reply. It reads along as the bytes
// pass, and never decodes and encodes them again.
package proxy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"

	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Options are what both kinds of proxy take.
type Options struct {
	Recorder telemetry.Recorder
	// PayloadLimit is how many bytes of a result are read. Zero means telemetry.DefaultPayloadLimit.
	PayloadLimit int
	// Log gets the proxy's own troubles. Nil means slog.Default.
	Log *slog.Logger
}

func (o Options) ledger() *pairing.Ledger {
	return pairing.NewLedger(o.Recorder, cmp.Or(o.PayloadLimit, telemetry.DefaultPayloadLimit), o.logger())
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Log, slog.Default()) }

// identity names a server by how it is reached, without giving away a secret among the parts.
func identity(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
