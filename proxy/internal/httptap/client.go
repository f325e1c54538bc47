package httptap

import (
	"hash/maphash"
	"net/http"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/proxy/internal/relay"
)

// Caller is what a request's head says of who sent it.
type Caller struct{ client, credential, protocol, session string }

// CallerOf reads the head of an exchange's request.
func CallerOf(x *relay.Exchange) Caller {
	header := x.Request.Header
	return Caller{
		client: clientOf(x.ClientIP, header), credential: credentialOf(header),
		protocol: clipped(header, "Mcp-Protocol-Version"), session: sessionID(header),
	}
}

// clientOf tells clients apart as far as a proxy can. Credentials play no part, since tokens are renewed in mid-run.
func clientOf(ip string, header http.Header) string {
	return ip + " " + clipped(header, "X-Forwarded-For") + " " + clipped(header, "User-Agent")
}

// clipped is first, for a value that is kept as long as its session.
func clipped(header http.Header, name string) string {
	const limit = 256
	value := first(header, name)
	if len(value) > limit {
		return strings.Clone(value[:limit])
	}
	return value
}

// credentialSeed makes a digest useless outside this process, even for guessing a weak password.
var credentialSeed = maphash.MakeSeed()

func credentialOf(header http.Header) string {
	var digest uint64
	for name, values := range header {
		if strings.HasSuffix(name, "Authorization") || strings.HasSuffix(name, "-Key") || strings.HasSuffix(name, "-Token") {
			if name != "Idempotency-Key" {
				digest += maphash.String(credentialSeed, values[0])
			}
		}
	}
	if digest == 0 {
		return ""
	}
	return strconv.FormatUint(digest, 36)
}

// first is Header.Get for a name that is canonical already.
func first(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// IsEventStream reports whether a message's body is server-sent events.
func IsEventStream(header http.Header) bool {
	kind, _, _ := strings.Cut(first(header, "Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(kind), "text/event-stream")
}

// IsCompressed reports whether a message's body has a content coding.
func IsCompressed(header http.Header) bool {
	coding := first(header, "Content-Encoding")
	return coding != "" && !strings.EqualFold(coding, "identity")
}
