package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Key turns personal values into tokens such as [EMAIL:mzxw6y:k5uxi2dpnzsxg4tb]: the kind, the key's id, and an HMAC
// of the value. Tokens are stored, so neither their form nor a kind's canonical form may change.
type Key struct {
	secret []byte
	id     string
}

const (
	idLength, macLength = 6, 16
	shortestSecret      = 16
)

// NewKey returns the key that a secret text stands for. White space around it plays no part.
func NewKey(secret string) (*Key, error) {
	if secret = strings.TrimSpace(secret); len(secret) < shortestSecret {
		return nil, fmt.Errorf("a key needs %d characters or more, and this has %d", shortestSecret, len(secret))
	}
	k := &Key{secret: []byte(secret)}
	k.id = k.mac("id")[:idLength]
	return k, nil
}

// String returns the key's id, which gives nothing away.
func (k *Key) String() string { return k.id }

func (k *Key) mac(text string) string {
	hash := hmac.New(sha256.New, k.secret)
	hash.Write([]byte(text))
	return strings.ToLower(base32.StdEncoding.EncodeToString(hash.Sum(nil))[:macLength])
}

// token returns what stands for a value. With no key, the value is simply hidden.
func (k *Key) token(of kind, value string) string {
	if k == nil {
		return telemetry.Redacted
	}
	return "[" + string(of) + ":" + k.id + ":" + k.mac(string(of)+":"+of.canonical(value)) + "]"
}

// kind is a kind of personal value.
type kind string

const (
	mail  kind = "EMAIL"
	phone kind = "PHONE"
	card  kind = "CARD"
)

var urlEscapes = strings.NewReplacer("%40", "@", "%2B", "+", "%2b", "+")

// canonical is the same for the spellings of one value.
func (k kind) canonical(value string) string {
	value = urlEscapes.Replace(value)
	if k == mail {
		return strings.ToLower(value)
	}
	digits := digitsOf(strings.Replace(strings.TrimSuffix(value, ".0"), "(0)", "", 1))
	if k == card {
		return digits
	}
	const withNorthAmericasCode = 11
	if digits = strings.TrimPrefix(digits, "00"); len(digits) == withNorthAmericasCode {
		return strings.TrimPrefix(digits, "1")
	}
	return digits
}

// inValue reports whether r can be part of a value of this kind.
func (k kind) inValue(r rune) bool {
	if k == mail {
		return inLocalPart(r) || r == '@' || r == '%'
	}
	return '0' <= r && r <= '9' || strings.ContainsRune(digitSeparators+"+()/", r)
}

var tokenForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`\[(EMAIL|PHONE|CARD):([a-z2-7]{%d}):[a-z2-7]{%d}\]`, idLength, macLength))
})

// token is one that was recorded.
type token struct {
	text, keyID string
	kind        kind
}

// cutToken is strings.Cut at the first token.
func cutToken(text string) (before string, t token, after string, found bool) {
	at := tokenForm().FindStringSubmatchIndex(text)
	if at == nil {
		return text, t, "", false
	}
	return text[:at[0]], token{text[at[0]:at[1]], text[at[4]:at[5]], kind(text[at[2]:at[3]])}, text[at[1]:], true
}

// HasToken reports whether a personal value in text was turned into a token.
func HasToken(text string) bool { return tokenForm().MatchString(text) }

// WithoutTokens returns text with each token hidden as a secret is.
func WithoutTokens(text string) string {
	return tokenForm().ReplaceAllLiteralString(text, telemetry.Redacted)
}
