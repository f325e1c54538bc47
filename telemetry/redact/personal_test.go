package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

var (
	testKey, _  = NewKey("the first key of the tests")
	otherKey, _ = NewKey("the other key of the tests")
)

func anonymous() *Redactor { return &Redactor{Anonymous: true, Key: testKey} }

// In a case, «E…», «P…» and «C…» mark a mail address, a phone number and a card number.
var personalTexts = []string{
	`Write to «Eann.lee+shop@mail.example.com», «Eo'brien@example.org». Or ('«Ebob@example.net»'), _«Ecy@example.com»_`,
	"to:\n«Eann@example.com»\t<«Ebob@example.com»>,«Ecy@example.com»;mailto:«E4155550132@sms.example»--soon",
	`«Ejosé@bücher.example» and メールは«Eann@example.com»です。«E用户@例子.广告» u'«Eann@example.com»'`,
	`https://example.com/?to=«Eann%2Bx%40example.com»&next=a%3D«Ebob%40example.com»&tel=«P%2B14155550132»`,
	`{"«Eann@example.com»": {"note": "mail «Ebob@example.com»"}}`,
	`«P+1 415 555 0132», «P(415) 555-0132», «P415-555-0132», «P415.555.0132», «P1-800-555-0199»x12, «P+1.4155550132»`,
	`«P+44 20 7946 0958» 24 hours; «P+44 (0)20 7946 0958»; «P020 7946 0958»; «P+33 6 12 34 56 78»; «P06 12 34 56 78»`,
	`«P+4915112345678» 2024-05-13, «P030/1234567», «P(02) 9876 5432», «P(+34) 612 345 678», «P0044 20 7946 0958»`,
	"«P415\u2011555\u20110132» «P415 555 0133» «P+1\u202f415\u202f555\u202f0134» 12",
	`My phone number is «P4155550132». Call me at «P555-0199»! Tel:«P5550188»`,
	`{"homePhone": "«P4155550132»", "phones": ["«P5550188»", "«P5550189»"],
		"mobile": {"number": "«P5550177»"}, "n": "5550166"}`,
	`{'phone_1': "«P+1 415 555 0132»"} then PHONE_NUMBER=«P4155550133»`,
	`«C4111111111111111», «C4111 1111 1111 1111» 12/29, 7 «C5555-5555-5555-4444» and «C3782 822463 10005».`,
	`ann,«C378282246310005»,12 /cards/«C6011111111111117» card #«C4222222222222» card_«C4111111111111111»`,
	`{"card_id": "«C4111111111111111»", "order": "paid with «C4111111111111111»", "pan": "«C6304000000000000018»"}`,
}

var impersonalTexts = []string{
	`2024-05-13 10:20:30.123456789+05:30, 05-13-2024 10 am, 01.02.2024 12, 2024-05-13T10:20:30Z, call 2024-05-13`,
	`$1,250.50, 1 250 000 000, +1250.50, +37.7749295123, 1e+1234567890, 0.4111111111111111, 4111111111111111.25`,
	`Order #W2378156, order 4111111111111111, #4111111111111111, ORD-4111111111111111, 112-1234567-1234567, order 123-456-7890`,
	`4111111111111112, 1715600000000, 1715600000000000009, 4006381333931, 6992792935, Headphones 6992792935, call_12345678`,
	`550e8400-e29b-41d4-a716-446655440000 00000000-0000-0000-0000-000000000000 192.168.100.200 02134-1234 0-306-40615-2`,
	`credit_card_4421486 left-pad@1.3.0 @types/node icon@2x.png root@localhost a @ b.com 100%40 2021 2022 2023 2024`,
	`{"order_id": 4111111111111111, "item_ids": ["4111111111111111"], "phone_number_id": "106540352242922",
		"n": -4111111111111111}`,
	`{"phone": null, "mobile": {"price": 12345678, "weight": 12345678}, "amount": 75.29999999999998, "n": 9007199254740993}`,
}

var personalMark = regexp.MustCompile(`«(.)(.*?)»`)

func readPersonalCase(marked string) (text, want string) {
	kinds := map[string]kind{"E": mail, "P": phone, "C": card}
	return personalMark.ReplaceAllString(marked, "$2"), personalMark.ReplaceAllStringFunc(marked, func(mark string) string {
		parts := personalMark.FindStringSubmatch(mark)
		return testKey.token(kinds[parts[1]], parts[2])
	})
}

func TestPersonalValuesBecomeTokensAndAllElseStays(t *testing.T) {
	for _, marked := range slices.Concat(personalTexts, impersonalTexts) {
		text, want := readPersonalCase(marked)
		if got := anonymous().Text(text, false); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
			continue
		}
		if got := anonymous().Text(want, false); got != want {
			t.Errorf("a second time\n got %s\nwant %s", got, want)
		}
		for depth := range 4 {
			if got := anonymous().JSON(text, false); json.Valid([]byte(text)) && got != want {
				t.Errorf("as JSON at depth %d\n got %s\nwant %s", depth, got, want)
			}
			if fact := (Keys{otherKey, testKey}).Equal(want, text); fact != telemetry.Yes {
				t.Errorf("at depth %d, %s\ndoes not equal %s", depth, want, text)
			}
			if fact := (Keys{otherKey}).Equal(want, text); text != want && fact != telemetry.NotKnown {
				t.Errorf("with the wrong key, %s\nis known to equal or differ from %s", want, text)
			}
			text, want = inResult(text), inResult(want)
		}
	}
}

func TestPersonalValuesAsOtherEncodersWriteThem(t *testing.T) {
	number, address := testKey.token(card, "4111111111111111"), testKey.token(mail, "josé@example.com")
	for text, want := range map[string]string{
		`{"a":4111111111111111,"b":[4111111111111111.0]}`:   `{"a":"` + number + `","b":["` + number + `"]}`,
		`"{\"a\": 4111111111111111}"`:                       `"{\"a\": \"` + number + `\"}"`,
		`{"phone":4155550132}`:                              `{"phone":"` + testKey.token(phone, "+1 415 555 0132") + `"}`,
		`"\ud83d\ude00jos\u00e9\u0040example.com\u003e"`:    `"\ud83d\ude00` + address + `\u003e"`,
		`"\u002b14155550132"`:                               `"` + testKey.token(phone, "4155550132") + `"`,
		`"db://ann:s3@db.example.com for JOSÉ@example.com"`: `"db://[REDACTED]@db.example.com for ` + address + `"`,
	} {
		got := anonymous().JSON(text, false)
		if got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
		if hidden := (&Redactor{Anonymous: true}).JSON(text, false); hidden != WithoutTokens(want) {
			t.Errorf("with no key: %s", hidden)
		}
		if !strings.Contains(got, telemetry.Redacted) && (Keys{testKey}).Equal(got, text) != telemetry.Yes {
			t.Errorf("%s does not equal %s", got, text)
		}
	}
}

// The token was worked out with Python's hmac module.
func TestTokensNeverChange(t *testing.T) {
	if got, want := anonymous().Text("Ann@Example.com", false), "[EMAIL:gnit32:3ceygia7lwxnqeau]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlySpellingsOfOneValueShareAToken(t *testing.T) {
	seen := map[string]bool{(&Redactor{Anonymous: true, Key: otherKey}).Text("ann@example.com", false): true}
	for _, spellings := range [][]string{
		{"ann@example.com", "ANN@Example.COM", "ann%40example.com"}, {"ann+x@example.com"}, {"a.nn@example.com"},
		{"+14155550132", "+1 (415) 555-0132", "415.555.0132", "1-415-555-0132"}, {"+14155550133"},
		{"+442079460958", "+44 (0)20 7946 0958", "0044 20 7946 0958"},
		{"4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111"},
	} {
		first := anonymous().Text(spellings[0], false)
		for _, spelling := range spellings {
			if got := anonymous().Text(spelling, false); got != first || seen[got] || !HasToken(got) {
				t.Errorf("%s is %s, and %s is %s", spellings[0], first, spelling, got)
			}
		}
		seen[first] = true
	}
}

func TestNoCutLeavesTheStartOfAPersonalValue(t *testing.T) {
	for _, text := range []string{
		"see zed.lee@example.com now", "pay 4111 1111 1111 1111 now", "ring +1 (415) 555 0132 now",
		`{"phones": [4155550132, 4155550133]}`,
	} {
		whole, known := inResult(text), anonymous().Text(text, false)
		for end := range len(whole) {
			got := anonymous().JSON(whole[:end], true)
			if left := WithoutTokens(got); strings.Contains(left, "zed") || strings.Contains(left, "41") {
				t.Fatalf("%s\nbecame %s", whole[:end], got)
			}
			for _, token := range tokenForm().FindAllString(got, -1) {
				if !strings.Contains(known, token) {
					t.Fatalf("%s\nhas the token of half a value: %s", whole[:end], got)
				}
			}
		}
	}
}

func TestANumberKnownByItsKeyGoesWhereverItIsRepeated(t *testing.T) {
	r := anonymous()
	token := r.Field("phone", "4155550132")
	got := r.Text("nobody has 4155550132, or 4155550133", false)
	if got != "nobody has "+token+", or 4155550133" || !HasToken(got) {
		t.Errorf("got %s", got)
	}
}

func TestEqualTellsValuesApart(t *testing.T) {
	recorded := anonymous().Text("to ann@example.com now", false)
	elsewhere := Keys{otherKey}.Mask("to ann@example.com now")
	for _, c := range []struct {
		keys  Keys
		other string
		want  telemetry.Fact
	}{
		{Keys{testKey}, "to ANN@example.com now", telemetry.Yes},
		{Keys{testKey}, "to bob@example.com now", telemetry.No},
		{Keys{testKey}, "to joann@example.com now", telemetry.No},
		{Keys{testKey}, "to ann@example.com later", telemetry.No},
		{Keys{testKey}, Keys{testKey}.Mask("to bob@example.com now"), telemetry.No},
		{Keys{testKey, otherKey}, elsewhere, telemetry.NotKnown},
		{nil, recorded, telemetry.Yes},
		{nil, "to bob@example.com now", telemetry.NotKnown},
		{nil, "to Ann now", telemetry.No},
	} {
		if got, back := c.keys.Equal(recorded, c.other), c.keys.Equal(c.other, recorded); got != c.want || back != c.want {
			t.Errorf("%s with the keys %v: got %v and %v, want %v", c.other, c.keys, got, back, c.want)
		}
	}
}

func BenchmarkAnonymous(b *testing.B) {
	const order = `{"order_id": "W17", "item_id": "6992792935", "price": 12.5, "note": "Leave it with the neighbour."}, `
	for name, text := range map[string]string{
		"1KB":            "[" + strings.Repeat(order, 8) + `"ann@example.com"]`,
		"64KB":           "[" + strings.Repeat(order, 500) + `"ann@example.com"]`,
		"64KB of digits": strings.Repeat("1 ", 32<<10),
		"64KB of signs":  strings.Repeat("a@b.cc", 10<<10),
	} {
		b.Run(name, func(b *testing.B) {
			text := inResult(text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				anonymous().JSON(text, false)
			}
		})
	}
}
