package redact

import (
	"strings"
	"testing"
)

func TestSignature(t *testing.T) {
	for _, c := range []struct{ message, arguments, want string }{
		{"Error: order #W17 not found", ``, "Error: order * not found"},
		{"total is $1,250.50, but paid 30", ``, "total is *, but paid *"},
		{"Error: Reservation ZFAQYX not found.", ``, "Error: Reservation * not found."},
		{"No such user: Ann Marie Lee (ann@example.com)", ``, "No such user: * (*)"},
		{"Ann Lee is not a member", ``, "* is not a member"},
		{"user åsa not found", `{"who": ["\u00c5sa"], "user": "not"}`, "user * not found"},
		{"items a1, a2, a3 are gone", ``, "items * are gone"},
		{"ENOENT: no such file or directory, open '/home/ann/my notes'", ``, "ENOENT: no such file or directory, open *"},
		{"can't reach https://example.com/a at 10.0.0.1:80", ``, "can't reach * at *"},
		{"HTTP 503 Service Unavailable", ``, "HTTP 503 Service Unavailable"},
		{"ValueError: order_id is\n required", `{"order_id": ""}`, "ValueError: order_id is required"},
		{`{"error": "Not Found", "user": "Ann", "code": 7}`, ``, "error: Not Found, user: *, code: *"},
		{"bad key [REDACTED]", ``, "bad key *"},
		{strings.Repeat("word ", 1000), ``, strings.TrimSpace(strings.Repeat("word ", 40))},
	} {
		if got := Signature(c.message, []byte(c.arguments)); got != c.want {
			t.Errorf("%.80s\n got %s\nwant %s", c.message, got, c.want)
		}
	}
}
