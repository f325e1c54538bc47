package redact

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
)

// The secrets are put together here, so that no scanner takes this file for a leak.
var (
	tail      = strings.Repeat("a1B2", 9)
	githubKey = "ghp" + "_" + tail
	jwt       = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxIn0." + tail
	pem       = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE" + tail + "\n" + tail + "\n-----END RSA PRIVATE KEY-----"
)

// In a case, «…» marks what must go.
var secretsInText = []string{
	`{"user": {"apiKey": "«s3»", "name": "Ann"}}`,
	`{'api_key': '«s3»', 'x-api-key': '«a b»'}`,
	`{"API Key": "«s3»", "clientSecret": "«s3»", "SecretString": "«s3»", "PGPASSWORD": "«s3»"}`,
	`{"access_token":"«s3»","refreshToken":"«s3»","id_token":"«s3»","token":"«s3»"}`,
	`{"password": "«a\"b\\»", "next": 1}`,
	`{"auth": {"user": "«ann»", "pass": ["«s3»"], "on": true}, "to": "bob"}`,
	`[{"name": "DB_PASSWORD", "value": "«s3»"}, {"name": "DB_HOST", "value": "db"}]`,
	`["serve", "--token", "«s3»", "--port", "80"]`,
	`Error: bad request {"error": "no", "private_key": "«s3»"}`,
	`serve --password «hunter» --api-key=«s3» --port 80`,
	"DB_HOST=db\nDB_PASSWORD=«p&ss,w#rd»\nexport AWS_SECRET_ACCESS_KEY=\"«a/b»\"\nPWD=/srv",
	"user: ann\npassword: «hunter»\nport: 80",
	`password = "«s3»"; token := "«s3»"; $a = ['secret' => '«s3»']; env["API_KEY"] = "«s3»"`,
	`Server=db;Uid=ann;Pwd=«s3»`,
	"password\t= «hunter»\ntoken\t:\t«s3»\nserve --password\t«hunter»\nAPI_KEY\t\t= '«s3»'",
	`"password" = "«s3»"; env["API_KEY"]="«s3»"; if "token" == "other" {`,
	`<user>ann</user><password>«s 3»</password>`,
	`**Password:** «hunter2»`,
	`my password is «hunter22», thanks`,
	`Incorrect API key «a1b2c3d4e5» was given.`,
	"Authorization: Bearer «abcdef»\r\nCookie: «a=1; sid=s3»\r\nAccept: */*",
	`curl -H 'X-Api-Key: «s3»' https://example.com`,
	`it sent Bearer «abc.123~x/y==» and Basic «YW5uOmh1bnRlcg==».`,
	`Post "https://example.com/mcp?a=1&token=«s3»&b=2#top": EOF`,
	`https://example.com/?key=«s3»&X-Amz-Signature=«f00»&sig=«a%2F»`,
	`next=https%3A%2F%2Fexample.com%3Faccess_token%3D«s3»`,
	`postgres://«ann:p@ss»@db:5432/shop, redis://«:s3»@cache and amqp://«ann:a/b»@queue`,
	`git clone https://«` + tail + `»@example.com/a.git`,
	`use «` + githubKey + `», «sk` + `-proj-` + tail + `» or «AKIA` + `IOSFODNN7EXAMPLE».`,
	`«xoxb` + `-1234-5678-abcd» «AIza` + tail + `» «sk_live` + `_` + tail + `» «SG` + `.` + tail + `.` + tail + `».`,
	"line\n«" + jwt + "». Next",
	"before\n«" + pem + "»\nafter",
	"é☃😀 «" + githubKey + "» é☃😀",
}

var harmlessTexts = []string{
	`{"max_tokens": 100, "next_page_token": "abc123def", "pageToken": "x", "nextToken": "y", "progressToken": 7}`,
	`{"usage": {"input_tokens": 5, "tokens": ["a"]}, "token_type": "bearer", "tokenAddress": "0xabc123"}`,
	`{"key": "PROJ-123", "primary_key": "id", "public_key": "abc", "idempotency_key": "k1", "keywords": "a"}`,
	`{"passengers": [{"passport": "X1234567"}], "author": "Ann", "pass": 12, "prior_authorization": "PA1"}`,
	`{"id": "550e8400-e29b-41d4-a716-446655440000", "sha": "` + strings.Repeat("3f", 20) + `", "n": 9007199254740993}`,
	`{"password": "", "token": null, "has_password": true, "required": ["password", "user"], "PWD": "/srv"}`,
	`{"ask": "Your password:", "url": "https://example.com/?token=", "then": "wait"}`,
	`{"cursor": "eyJvZmZzZXQiOjEwMH0=", "payment": "credit_card_4421486", "mail": "ann@example.com"}`,
	`Invalid token: signature has expired. The password is wrong. A bearer token is required for basic economy.`,
	`WWW-Authenticate: Bearer error="invalid_token"`,
	`https://example.com:8080/a@b?page_token=abc123&q=1 ssh://git@example.com/a http://[::1]/@ann`,
	`task-1234567890abcdefghij sk-learn-tutorial-for-beginners ASIA_PACIFIC_REGION_EAST npm_config_cache_folder_of_this_user_x`,
	"-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
	`if token == other { C:\temp\new }`,
}

func TestAURLIsFoundHoweverItsSlashesAreEscaped(t *testing.T) {
	for _, slashes := range []string{`//`, `\/\/`, `\//`, `/\/`} {
		if got := new(Redactor).JSON(`"x:`+slashes+`ann:hunter2@db"`, false); strings.Contains(got, "hunter2") {
			t.Errorf("%s is left", got)
		}
	}
}

func readCase(marked string) (text, want string) {
	for rest := marked; ; {
		before, after, found := strings.Cut(rest, "«")
		if text, want = text+before, want+before; !found {
			return text, want
		}
		hidden, after, _ := strings.Cut(after, "»")
		text, want, rest = text+hidden, want+telemetry.Redacted, after
	}
}

// inResult puts text into a tool's result, with the escapes that Go's encoder makes.
func inResult(text string) string {
	quoted, _ := json.Marshal(text)
	return `{"content": [{"type":"text", "text":` + string(quoted) + `}], "n": 1.0}`
}

func TestSecretsGoAndAllElseStaysAtAnyDepthOfEscapes(t *testing.T) {
	for _, marked := range slices.Concat(secretsInText, harmlessTexts) {
		text, want := readCase(marked)
		if got := new(Redactor).Text(text, false); got != want {
			t.Errorf("as text\n got %s\nwant %s", got, want)
		}
		if got := new(Redactor).Text(want, false); got != want {
			t.Errorf("a second time\n got %s\nwant %s", got, want)
		}
		for depth := range 4 {
			if got := new(Redactor).JSON(text, false); json.Valid([]byte(text)) && got != want {
				t.Errorf("as JSON at depth %d\n got %s\nwant %s", depth, got, want)
			}
			text, want = inResult(text), inResult(want)
		}
	}
}

func TestJSONAsOtherEncodersWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		`{"\u0061pi\u004Bey" :` + "\n" + ` "s3"}`:            `{"\u0061pi\u004Bey" :` + "\n" + ` "[REDACTED]"}`,
		`"{\u0022password\u0022:\u0022s3\u0022}"`:            `"{\u0022password\u0022:\u0022[REDACTED]\u0022}"`,
		`"https:\/\/ann:s3@example.com\/a"`:                  `"https:\/\/[REDACTED]@example.com\/a"`,
		`{"password":-1.5e3,"n":1e400}`:                      `{"password":"[REDACTED]","n":1e400}`,
		`"{\"cvv\": 123, \"secrets\": [1, {\"a\": 2}]}"`:     `"{\"cvv\": \"[REDACTED]\", \"secrets\": [\"[REDACTED]\", {\"a\": \"[REDACTED]\"}]}"`, //nolint:lll // a table
		`{"` + githubKey + `": "\ud83d\ude00` + jwt + `\n"}`: `{"[REDACTED]": "\ud83d\ude00[REDACTED]\n"}`,
	} {
		if got := new(Redactor).JSON(text, false); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestNoCutLeavesTheStartOfASecret(t *testing.T) {
	const secret = "a1B2a1B2"
	for _, text := range []string{
		"see " + githubKey, jwt, pem, "https://ann:" + tail + "@example.com", "Bearer " + tail, `{"apiKey": "x ` + tail + `"}`,
		"https://example.com/?token=" + tail,
	} {
		for _, whole := range []string{inResult(text), inResult(inResult(text))} {
			for end := range len(whole) {
				if got := new(Redactor).JSON(whole[:end], true); strings.Contains(got, secret[:3]) {
					t.Fatalf("%s\nbecame %s", whole[:end], got)
				}
			}
		}
	}
	if got := new(Redactor).JSON(`{"a": "one two thr`, true); got != `{"a": "one two ` {
		t.Errorf("got %q, want all but the last token", got)
	}
	long := `"` + strings.Repeat("é", 1000) + "x"
	if got := new(Redactor).JSON(long, true); len(got) < len(long)-longestUnknownToken-1 || !utf8.ValidString(got) {
		t.Errorf("%d of %d bytes of one long token are left", len(got), len(long))
	}
}

func TestAKnownSecretGoesWhereverItIsRepeated(t *testing.T) {
	var r Redactor
	r.JSON(`{"password": "op/en\"sesame", "auth": "enabled"}`, false)
	r.Learn("Authorization", "Bearer zz-top-99")
	r.Learn("Accept", "text/plain")
	got := r.JSON(`["no op\/en\"sesame here", "zz-top-99?", "enabled", "text/plain"]`, false)
	if want := `["no [REDACTED] here", "[REDACTED]?", "enabled", "text/plain"]`; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestSchemasKeepTheirKeywords(t *testing.T) {
	text, want := readCase(`{"description": "As in «` + githubKey + `»", "required": ["apiKey"], "properties": {
		"apiKey": {"type": "string", "minLength": 8, "default": "«s3»", "examples": ["«s3»"], "description": "The key"},
		"auth": {"enum": ["none", "basic"]}, "city": {"default": "Oslo"}}}`)
	if got := new(Redactor).Schemas(text, false); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestField(t *testing.T) {
	var r Redactor
	got := []string{r.Field("api_key", "s3"), r.Field("note", "see "+githubKey), r.Field("intent", "refund")}
	if want := "[REDACTED]|see [REDACTED]|refund"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestEveryKeyEndingHasATrigger(t *testing.T) {
	for _, ending := range append([]string{"token", "cookie"}, slices.Concat(secretEndings[:]...)...) {
		if got := new(Redactor).JSON(`{"my_`+ending+`":"s3"}`, false); strings.Contains(got, "s3") {
			t.Errorf("%s was let through", got)
		}
	}
}

func checkInvariants(t *testing.T, text string, cut bool) {
	t.Helper()
	quoted := inResult(text)
	for _, input := range []string{text, quoted} {
		tokens := anonymous().JSON(input, cut)
		if !cut && new(Redactor).JSON(input, cut) == input && json.Valid([]byte(input)) && !HasToken(input) &&
			(Keys{testKey}).Equal(tokens, input) != telemetry.Yes {
			t.Fatalf("%q became %q, which does not equal it", input, tokens)
		}
		for _, got := range []string{
			new(Redactor).JSON(input, cut), new(Redactor).Schemas(input, cut), WithoutTokens(tokens),
			(&Redactor{Rules: testRules}).JSON(input, cut),
		} {
			if !cut && json.Valid([]byte(input)) && !json.Valid([]byte(got)) {
				t.Fatalf("%q is valid JSON, but became %q", input, got)
			}
			if !cut && got != input && !strings.Contains(got, telemetry.Redacted) {
				t.Fatalf("%q changed with no mark: %q", input, got)
			}
			if utf8.ValidString(input) && !utf8.ValidString(got) {
				t.Fatalf("%q is UTF-8, but became %q", input, got)
			}
		}
	}
	if got := anonymous().Text(text, cut); utf8.ValidString(text) && !utf8.ValidString(got) {
		t.Fatalf("%q is UTF-8, but became %q", text, got)
	}
	if got := Signature(text, []byte(quoted)); !utf8.ValidString(got) || len(got) > longestSignature {
		t.Fatalf("%q has the signature %q", text, got)
	}
}

func everyText() (texts []string) {
	for _, marked := range slices.Concat(secretsInText, harmlessTexts, ruledTexts) {
		text, _ := readCase(marked)
		texts = append(texts, text)
	}
	for _, marked := range slices.Concat(personalTexts, impersonalTexts) {
		text, _ := readPersonalCase(marked)
		texts = append(texts, text)
	}
	return texts
}

func TestSplicedTextsKeepTheInvariants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := everyText()
	for range 2000 {
		var text strings.Builder
		for range 1 + random.IntN(4) {
			piece := all[random.IntN(len(all))]
			start := random.IntN(len(piece))
			text.WriteString(piece[start : start+random.IntN(len(piece)-start+1)])
		}
		checkInvariants(t, text.String(), random.IntN(4) == 0)
	}
}

func FuzzRedact(f *testing.F) {
	for _, text := range everyText() {
		f.Add(text, false)
	}
	f.Fuzz(checkInvariants)
}

func BenchmarkJSON(b *testing.B) {
	const order = `{"order_id": "W17", "status": "shipped", "note": "Leave the parcel with the neighbour."}, `
	fill := func(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
	for _, bench := range []struct{ name, text string }{
		{"1KB", fill(order, 900)},
		{"1KB with a secret", fill(order, 900) + `{"apiKey": "s3"}`},
		{"64KB", fill(order, 56<<10)},
		{"64KB with a secret", fill(order, 56<<10) + `{"apiKey": "s3"}`},
		{"64KB of keys", fill("key", 64<<10)},
		{"64KB of prefixes", fill("sk-eyJ-", 64<<10)},
		{"64KB of URLs", fill("://a:b", 64<<10)},
		{"64KB of nesting", fill(`{"auth":`, 48<<10)},
		{"64KB of quotes", fill(`token 'a token "b `, 60<<10)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			text := inResult(bench.text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				new(Redactor).JSON(text, false)
			}
		})
	}
}
