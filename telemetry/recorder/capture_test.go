package recorder

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// everything is all that a sink was given, and all that the data folder holds, as text.
func everything(t *testing.T, m *memory, dir string) string {
	var text strings.Builder
	for _, call := range append(m.calls, m.opens...) {
		fmt.Fprintf(&text, "%+v\n", *call)
	}
	for _, note := range m.notes {
		fmt.Fprintf(&text, "%+v %s\n", note.Span, note.Body)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		equal(t, "read", err, nil)
		text.Write(data)
	}
	return text.String()
}

func recordSecrets(t *testing.T, capture Capture) (*telemetry.Call, string) {
	dir := t.TempDir()
	s := newScene(t, Options{Capture: capture, DataDir: dir})
	s.list(`[{"name": "login", "inputSchema": {"properties": {
		"password": {"type": "string", "pattern": "^.{99}$", "default": "SECRET-1"}}}}]`)
	request := telemetry.Request{
		Name: "login", Arguments: raw(`{"user": "ann", "password": "SECRET-2"}`),
		Header: http.Header{"Authorization": {"Bearer SECRET-3"}},
	}
	call := s.exchange(request, telemetry.Reply{
		Outcome: telemetry.ToolError, Error: "user ann cannot use SECRET-2 with SECRET-3",
		Result: raw(`{"content": [{"type": "text", "text": "{\"apiKey\": \"SECRET-4\"} SECRET-2"}]}`),
		Peers:  telemetry.Peers{Session: "SECRET-5"},
	})
	s.begin(request)
	s.Close()
	return call, everything(t, s.memory, dir)
}

func TestRedactedKeepsAllButSecrets(t *testing.T) {
	call, all := recordSecrets(t, "")
	if strings.Contains(all, "SECRET") {
		t.Errorf("a secret was recorded:\n%s", all)
	}
	equal(t, "arguments", call.Arguments, telemetry.Payload{JSON: `{"user": "ann", "password": "[REDACTED]"}`})
	equal(t, "error", call.Error, "user ann cannot use [REDACTED] with [REDACTED]")
	equal(t, "signature", call.Signature, "user * cannot use * with *")
	equal(t, "mismatch", call.Mismatch, "/password must match ^.{99}$")
	equal(t, "session's length", len(call.Session), 16)
}

func TestFullKeepsSecretsButNotInSignatures(t *testing.T) {
	call, _ := recordSecrets(t, CaptureFull)
	equal(t, "arguments", call.Arguments.JSON, `{"user": "ann", "password": "SECRET-2"}`)
	equal(t, "error", call.Error, "user ann cannot use SECRET-2 with SECRET-3")
	equal(t, "signature", call.Signature, "user * cannot use * with *")
}

func TestNoneKeepsNoContent(t *testing.T) {
	call, all := recordSecrets(t, CaptureNone)
	if strings.Contains(all, "SECRET") || strings.Contains(all, `"ann"`) || strings.Contains(all, " ann ") {
		t.Errorf("content was recorded:\n%s", all)
	}
	equal(t, "payloads", [2]telemetry.Payload{call.Arguments, call.Result}, [2]telemetry.Payload{{Cut: true}, {Cut: true}})
	equal(t, "error", call.Error, "user * cannot use * with *")
	equal(t, "facts", factsOf(call), facts{yes, no, unknown})
}

func TestPayloadsAreCheckedWholeAndStoredCut(t *testing.T) {
	s := newScene(t, Options{PayloadLimit: 100})
	s.list(shopTools)
	call := s.call("get_order", `{"note": "`+strings.Repeat("é ", 100)+`", "id": "W17"}`,
		telemetry.Reply{Result: raw("\"\xff 9007199254740993\""), Error: strings.Repeat("é\xff ", 9999)})
	equal(t, "valid", call.ValidArguments, yes)
	equal(t, "arguments", call.Arguments, telemetry.Payload{JSON: `{"note": "` + strings.Repeat("é ", 30), Cut: true})
	equal(t, "result", call.Result, telemetry.Payload{JSON: "\"\uFFFD 9007199254740993\""})
	equal(t, "the error is bounded text", utf8.ValidString(call.Error) && len(call.Error) <= 2*maxError, true)

	full := newScene(t, Options{PayloadLimit: 4, Capture: CaptureFull})
	equal(t, "a split character", full.call("a", `"é☃"`, ok).Arguments, telemetry.Payload{JSON: `"é`, Cut: true})
}

func TestAFailureWithNoWordsIsSignedByItsType(t *testing.T) {
	call := newScene(t, Options{}).call("a", "", telemetry.Reply{Outcome: telemetry.TransportError, ErrorType: "502"})
	equal(t, "signature", call.Signature, "502")
}

func TestASchemaThatLostAValueOnDiskRefusesNothing(t *testing.T) {
	for schema, arguments := range map[string]string{
		`{"properties": {"auth": {"const": "v2"}}}`:                              `{"auth": "v2"}`,
		`{"properties": {"from": {"enum": ["ann@example.com"]}}}`:                `{"from": "ann@example.com"}`,
		`{"properties": {"ann@example.com": {}}, "additionalProperties": false}`: `{"ann@example.com": 1}`,
		`{"required": ["ann@example.com"]}`:                                      `{"ann@example.com": 1}`,
	} {
		options := Options{DataDir: t.TempDir(), Capture: CaptureAnonymous}
		first := newScene(t, options)
		first.list(`[{"name": "login", "inputSchema": ` + schema + `}]`)
		equal(t, schema+" as listed", first.call("login", arguments, ok).ValidArguments, yes)
		first.Close()
		second := newScene(t, options)
		second.server(second.route).catalog.Close(time.Now().Add(time.Minute))
		equal(t, schema+" from disk", factsOf(second.call("login", arguments, ok)), facts{yes, unknown, unknown})
	}
}

func TestASecretGoesFromThePartsBeforeTheKeyThatGaveItAway(t *testing.T) {
	call := newScene(t, Options{}).call("rotate", `{"old": "SECRET-1"}`,
		telemetry.Reply{Result: raw(`{"note": "SECRET-2 replaces SECRET-1", "apiKey": "SECRET-2", "old_token": "SECRET-1"}`)})
	if text := call.Arguments.JSON + call.Result.JSON; strings.Contains(text, "SECRET") {
		t.Errorf("a secret was recorded: %s", text)
	}
}

func TestASecretPastTheCapGoesFromTheError(t *testing.T) {
	call := newScene(t, Options{PayloadLimit: 20}).call("login", `{"note": "a rather long one", "password": "SECRET-1"}`,
		telemetry.Reply{Outcome: telemetry.ToolError, Error: "SECRET-1 is wrong"})
	equal(t, "error", call.Error, "[REDACTED] is wrong")
}

func TestAFingerprintOwesNothingToASecret(t *testing.T) {
	for _, capture := range Captures() {
		s := newScene(t, Options{Capture: capture})
		of := func(arguments string) uint16 { return s.call("pay", arguments, ok).Leg.Fingerprint }
		first := of(`{"sum": 1, "cvv": 123}`)
		equal(t, string(capture)+" with another secret", of(`{"sum": 1, "cvv": 456}`), first)
		equal(t, string(capture)+" with another sum", of(`{"sum": 2, "cvv": 123}`) == first, false)
	}
}

// recordPeople puts personal values, and a secret that only a rule knows, into each part of a call and of a run.
func recordPeople(t *testing.T, options Options) (*telemetry.Call, string) {
	options.DataDir, options.Rules = t.TempDir(), &redact.Rules{Keys: []string{"ssn"}}
	s := newScene(t, options)
	s.list(`[{"name": "pay", "description": "Pays as zed@example.com", "inputSchema": {"additionalProperties": false,
		"properties": {"ssn": {"default": "zed-1"}, "phone": {}, "card": {"type": "integer"}}}}]`)
	call := s.call("pay", `{"phone": "4155550132", "card": 4111111111111111, "zed@example.com": 1}`, telemetry.Reply{
		Outcome: telemetry.ToolError, Error: "4155550132 is not zed@example.com",
		Result: raw(`{"content": [{"type": "text", "text": "{\"of\": 4111111111111111}"}]}`),
	})
	s.Close()
	for run, err := range transcript.Read(strings.NewReader(`{"run": "r", "agent": "a", "release": "1",
		"tags": {"phone": "4155550132", "zed@example.com": "vip"}, "messages": [
		{"role": "user", "content": "I am zed@example.com, zed-77 and 4155550199"},
		{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "find", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "1", "content": "{\"mobile\": \"4155550199\", \"ssn\": \"zed-77\"}"}]}`), "runs") {
		equal(t, "read", err, nil)
		runs := NewRuns(s.memory, options, nil)
		runs.Annotate(run)
		_, err = runs.Import(run)
		equal(t, "import", err, nil)
	}
	return call, everything(t, s.memory, options.DataDir)
}

func TestNothingPersonalIsKeptWithAKeyWithoutOneOrWithCaptureOff(t *testing.T) {
	key, _ := redact.NewKey("the key of these tests")
	withKey := Options{Capture: CaptureAnonymous, Key: func() *redact.Key { return key }}
	_, plain := recordPeople(t, Options{})
	for _, options := range []Options{withKey, {Capture: CaptureAnonymous}, {Capture: CaptureNone}} {
		call, all := recordPeople(t, options)
		for _, value := range []string{"zed", "41555501", "41111111"} {
			if strings.Contains(all, value) || !strings.Contains(plain, value) {
				t.Errorf("%s should be recorded only when plain; with %s:\n%s", value, options.Capture, all)
			}
		}
		equal(t, "tokens", redact.HasToken(all), options.Key != nil)
		equal(t, "signature", call.Signature, "* is not *")
	}
	call, _ := recordPeople(t, withKey)
	equal(t, "error", redact.Keys{key}.Equal(call.Error, "(415) 555-0132 is not zed@example.com"), yes)
}

func TestAResultThatMayChangeIsCopied(t *testing.T) {
	reply := telemetry.Reply{Result: raw(`{"a":1}`)}
	call := newScene(t, Options{}).call("total", "{}", reply)
	clear(reply.Result.JSON)
	equal(t, "result", call.Result.JSON, `{"a":1}`)
}

func TestAUsersKeyMakesNoSecretOfEverydayHeaders(t *testing.T) {
	s := newScene(t, Options{Rules: &redact.Rules{Keys: []string{"type"}}})
	header := http.Header{"Content-Type": {"application/json"}, "X-Badge-Type": {"gold-4711"}}
	call := s.exchange(telemetry.Request{Header: header}, telemetry.Reply{Result: raw(`"application/json gold-4711"`)})
	equal(t, "result", call.Result.JSON, `"application/json [REDACTED]"`)
}
