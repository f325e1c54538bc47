package redact

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var testRules = &Rules{
	Keys: []string{"ssn", "date_of_birth", "pin", "пароль"},
	Keep: []string{"token", "key", "supportEmail"},
	Patterns: []*regexp.Regexp{
		regexp.MustCompile(`\bEMP-\d{4}\b`), regexp.MustCompile(`badge (?P<secret>\w+)`), regexp.MustCompile(`^77\d{4}$`),
	},
}

var ruledTexts = []string{
	`{"SSN": "«1»", "customerSSN": "«2»", "x-ssn": ["«3»"], "dateOfBirth": {"day": "«4»"}, "Пароль": "«5»"}`,
	`{"classn": "a", "spin": "b", "pin_code": "c", "pinned": "d", "SPIN": "e"}`,
	"Date of birth: «1990-01-01»\nUSER_PIN=«1234» https://example.com/?ssn=«1»&spin=2 <ssn>«1»</ssn>",
	`{"token": "ETH", "access_token": "«s3»", "url": "https://example.com/?key=K-1", "a": {"Token": "«` + githubKey + `»"}}`,
	`{"note": "«EMP-1234» has badge «b7», and TEMP-1234 none", "account": "«771234»", "other": "x771234"}`,
}

func TestTheUsersRulesHoldAtAnyDepthOfEscapes(t *testing.T) {
	for _, marked := range ruledTexts {
		text, want := readCase(marked)
		for depth := range 4 {
			r, got := Redactor{Rules: testRules}, ""
			if json.Valid([]byte(text)) {
				got = r.JSON(text, false)
			} else {
				got = r.Text(text, false)
			}
			if got != want {
				t.Errorf("at depth %d\n got %s\nwant %s", depth, got, want)
			}
			text, want = inResult(text), inResult(want)
		}
	}
}

func TestTheUsersRulesHoldForNumbersAndPersonalValues(t *testing.T) {
	r := Redactor{Rules: testRules, Anonymous: true}
	got := r.JSON(`{"pin":12,"a":[771234,1771234],"support_email":"help@example.com","email":"ann@example.com"}`, false)
	const want = `{"pin":"[REDACTED]","a":["[REDACTED]",1771234],"support_email":"help@example.com","email":"[REDACTED]"}`
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestTheSecretsOfAProcessGoWhereverTheyAreRepeated(t *testing.T) {
	var rules Rules
	rules.LearnProcess(
		strings.Fields("serve --token secret-1 --api-key=secret-2 --url https://example.com/?key=secret-3 --db shop-2024"),
		strings.Fields("SHOP_API_KEY=secret-4 DB=db://ann:secret-5@db PWD=/srv/shop AUTH=oauth2 CREDENTIALS=/etc/shop/a.json"))
	text, want := readCase(`["«secret-1» «secret-2» «secret-3»", "«secret-4» «secret-5»",
		"shop-2024 /srv/shop oauth2 /etc/shop/a.json"]`)
	if got := (&Redactor{Rules: &rules}).JSON(text, false); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestEachPartOfACredentialIsKnown(t *testing.T) {
	var r Redactor
	r.Learn("Cookie", "lang=en-GB-x; sid=cookie-secret-1")
	r.Learn("Authorization", "Basic YW5uOmh1bnRlci0yMg==")
	r.JSON(`{"otp": 123456, "password": "pässwört"}`, false)
	text, want := readCase(`"en-GB-x «cookie-secret-1» «hunter-22» «123456» «p\u00e4ssw\u00f6rt»"`)
	if got := r.JSON(text, false); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func BenchmarkRules(b *testing.B) {
	const order = `{"order_id": "W17", "status": "shipped", "note": "Leave the parcel with the neighbour."}, `
	text := inResult(order + order + order + order + order + order + order + order + order + order)
	for name, rules := range map[string]*Rules{"4 keys": {Keys: testRules.Keys}, "3 patterns": {Patterns: testRules.Patterns}} {
		b.Run("1KB with "+name, func(b *testing.B) {
			for b.Loop() {
				(&Redactor{Rules: rules}).JSON(text, false)
			}
		})
	}
}
