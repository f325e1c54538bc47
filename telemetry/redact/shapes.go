package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// keyPrefix is how an issuer's keys start, and how many characters follow at least.
type keyPrefix struct {
	prefix string
	least  int
}

var keyPrefixes = []keyPrefix{
	{"sk-", 16}, {"gsk_", 20}, {"xai-", 20}, {"pplx-", 20}, {"hf_", 20}, {"r8_", 20}, {"tvly-", 20}, // models, search
	{"sk_live_", 10}, {"sk_test_", 10}, {"rk_live_", 10}, {"rk_test_", 10}, {"whsec_", 16}, // Stripe
	{"ghp_", 16}, {"gho_", 16}, {"ghu_", 16}, {"ghs_", 16}, {"ghr_", 16}, {"github_pat_", 16}, {"glpat-", 16},
	{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxc-", 10}, {"xoxe-", 10}, {"xoxr-", 10}, {"xoxs-", 10}, // Slack
	{"xapp-", 16},
	{"AKIA", 16}, {"ASIA", 16}, // AWS
	{"AIza", 30}, {"ya29.", 20}, {"GOCSPX-", 20}, // Google
	{"npm_", 30}, {"pypi-", 50}, {"dckr_pat_", 20}, {"dop_v1_", 20}, {"hvs.", 20}, {"sbp_", 20}, {"shpat_", 20},
	{"lin_api_", 20}, {"ntn_", 20}, {"ATATT", 30}, {"SG.", 20}, {"glsa_", 20}, {"AGE-SECRET-KEY-", 20},
}

func (k keyPrefix) look(s *search, at int) {
	from := at + len(k.prefix)
	if !s.startsToken(at) {
		return
	}
	const glance = 64
	tail := s.text[from:skip(upTo(s.text, from+glance), from, inName)]
	// Words with separators, as in sk-learn-tutorial-notes or ASIA_PACIFIC_REGION_EAST, are a name.
	separated, oneCase := strings.ContainsAny(tail, "-_"), tail == strings.ToLower(tail) || tail == strings.ToUpper(tail)
	if len(tail) < k.least || separated && oneCase && !strings.ContainsAny(tail, "0123456789") {
		return
	}
	end := skip(s.text, from, inName)
	for strings.HasSuffix(k.prefix, ".") && byteAt(s.text, end) == '.' && inName(byteAt(s.text, end+1)) {
		end = skip(s.text, end+1, inName)
	}
	s.hide(at, end)
}

// startsToken reports whether text[at] is not inside a word. A URL's escape, as in Bearer%20, ends one.
func (s *search) startsToken(at int) bool {
	return !isAlnum(byteAt(s.text, at-1)) || byteAt(s.text, at-3) == '%'
}

func inCredential(c byte) bool { return inName(c) || isOneOf(c, ".~+/|:") }

func (s *search) bearer(at int) {
	const shortest = 6
	start := skip(s.text, at+len("bearer "), isBlank)
	end := skip(s.text, skip(s.text, start, inCredential), func(c byte) bool { return c == '=' })
	token := strings.TrimRight(s.text[start:end], ".:")
	// A challenge has parameters where a credential has its token: Bearer error="invalid_token".
	quote := skip(s.text, end, func(c byte) bool { return c == '\\' })
	isParameter := strings.HasSuffix(token, "=") && byteAt(s.text, quote) == '"' && isAlnum(byteAt(s.text, quote+1))
	if s.startsToken(at) && len(token) >= shortest && !isWord(token) && !isParameter {
		s.hide(start, start+len(token))
	}
}

func (s *search) basic(at int) {
	start := at + len("basic ")
	end := skip(s.text, start, func(c byte) bool { return isAlnum(c) || isOneOf(c, "+/=") })
	pair, err := base64.StdEncoding.DecodeString(s.text[start:end])
	if err == nil && bytes.IndexByte(pair, ':') > 0 && utf8.Valid(pair) && !isWord(s.text[start:end]) {
		s.hide(start, end)
	}
}

func (s *search) jwt(at int) {
	if at < s.jwtTo || !s.startsToken(at) {
		return
	}
	const shortestHeader = 10
	s.jwtTo = skip(s.text, at, inName)
	end, dots := s.jwtTo, 0
	for ; dots < 4 && byteAt(s.text, end) == '.'; dots++ {
		end = skip(s.text, end+1, inName)
	}
	// With no dot it is any JSON in base64, as cursors often are. One dot will do if a second object follows it.
	if s.jwtTo-at >= shortestHeader && (dots >= 2 || strings.HasPrefix(s.text[s.jwtTo:], ".eyJ")) {
		s.hide(at, at+len(strings.TrimRight(s.text[at:end], ".")))
	}
}

func (s *search) privateKey(at int) {
	const dashes = "-----"
	label, _, closed := strings.Cut(upTo(s.text[at:], 64), dashes)
	if !closed || !strings.HasSuffix(s.text[:at], dashes) || !strings.Contains(label, "PRIVATE KEY") {
		return
	}
	end, footer := len(s.text), dashes+"END"+strings.TrimPrefix(label, "BEGIN")+dashes
	if n := strings.Index(s.text[at:], footer); n >= 0 {
		end = at + n + len(footer)
	}
	s.hide(at-len(dashes), end)
}

func inURL(c byte) bool { return c > ' ' && c != '"' && c != '<' && c != '>' }

// userinfo hides the user and password of a URL, or a user that is long enough to be a token.
func (s *search) userinfo(at int) {
	const shortestToken = 16
	start := at + len("://")
	url := s.text[start:]
	authority := url[:skip(url, 0, func(c byte) bool { return inURL(c) && c != '/' && c != '?' && c != '#' })]
	n := strings.LastIndexByte(authority, '@')
	_, afterColon, hasColon := strings.Cut(authority, ":")
	if n < 0 && hasColon && authority[0] != '[' && !isDigit(byteAt(afterColon, 0)) {
		// No port, so a password with a slash that nobody escaped.
		if n = strings.IndexByte(upTo(url, longestUnknownToken), '@'); n > 0 && skip(url[:n], 0, inURL) < n {
			return
		}
	}
	if n >= shortestToken || n > 0 && strings.Contains(url[:n], ":") {
		s.hide(start, start+n)
	}
}
