package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/sqlite"
)

// certifier is a user with a data folder and a configuration file.
type certifier struct {
	t    *testing.T
	dir  string
	runs int
}

func newCertifier(t *testing.T) *certifier {
	t.Parallel()
	c := &certifier{t: t, dir: t.TempDir()}
	c.write("mcpcert.yaml", "")
	return c
}

func (c *certifier) write(name, text string) string {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

func (c *certifier) openDatabase() telemetry.Store {
	c.t.Helper()
	store, err := sqlite.Open(c.t.Context(), filepath.Join(c.dir, "mcpcert.db"))
	if err != nil {
		c.t.Fatal(err)
	}
	return store
}

// record adds so many live runs of one call each.
func (c *certifier) record(agent, release string, runs int, outcome telemetry.Outcome) {
	c.t.Helper()
	batch := &telemetry.Batch{Name: fmt.Sprint("batch", c.runs)}
	for range runs {
		c.runs++
		batch.Calls = append(batch.Calls, telemetry.Call{
			Span: telemetry.Span{
				TraceID: [16]byte{1}, SpanID: [8]byte{byte(c.runs), byte(c.runs >> 8)}, Source: telemetry.Live,
				Start: time.Unix(1_700_000_000+int64(c.runs), 0), Duration: time.Millisecond, Timed: true,
				Labels: telemetry.Labels{Agent: agent, Release: release, Run: fmt.Sprint("r", c.runs)},
			},
			Method: telemetry.MethodToolCall, Tool: "get_order", Outcome: outcome,
			KnownTool: telemetry.Yes, ValidArguments: telemetry.Yes,
		})
	}
	store := c.openDatabase()
	defer store.Close()
	if err := store.Add(c.t.Context(), batch); err != nil {
		c.t.Fatal(err)
	}
}

// want runs a command, checks its exit status and that it says so much, and returns its stdout.
func (c *certifier) want(status int, says string, args ...string) string {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	args = append(args, "--data", c.dir, "--config", filepath.Join(c.dir, "mcpcert.yaml"))
	got := run(c.t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	if all := stdout.String() + stderr.String(); got != status || !strings.Contains(all, says) {
		c.t.Fatalf("%q: status %d, want %d and %q in:\n%s", args, got, status, says, all)
	}
	return stdout.String()
}

func (c *certifier) certificate(status int, args ...string) *certify.Certificate {
	c.t.Helper()
	var certificate certify.Certificate
	if err := json.Unmarshal([]byte(c.want(status, "", append(args, "--format", "json")...)), &certificate); err != nil {
		c.t.Fatal(err)
	}
	return &certificate
}

func TestCertifyPicksTheReleaseOrSaysWhyNot(t *testing.T) {
	c := newCertifier(t)
	c.want(exitTrouble, "nothing to certify", "certify")
	c.record("shop", "v10", 1, telemetry.OK)
	c.record("shop", "v9", 1, telemetry.ToolError)
	c.record("shop", "v10", 1, telemetry.OK)
	c.want(exitFail, "FAIL  shop, release v9", "certify")
	c.want(exitInconclusive, "INCONCLUSIVE  shop, release v10", "certify", "--release", "v10")
	c.want(exitTrouble, `the releases are "v9", "v10"`, "certify", "--release", "v8")
	c.want(exitTrouble, "none passes the filters", "certify", "--since", "1h")
	c.want(exitTrouble, "--sample", "certify", "--sample", "0")
	c.want(exitTrouble, "broken.yaml:2", "certify", "--suite", c.write("broken.yaml", "tasks:\n  - {id: a, expcet: []}"))
	c.record("desk", "v1", 1, telemetry.OK)
	c.want(exitTrouble, `choose one with --agent: "desk", "shop"`, "certify")
	c.want(exitTrouble, `the agents are "desk", "shop"`, "certify", "--agent", "shpo")
	c.write("mcpcert.yaml", "agents: {shpo: {confidence: off}}")
	c.want(exitFail, `has settings for the agent "shpo", but none for "shop"`, "certify", "--agent", "shop")
	c.write("mcpcert.yaml", "thresholds:\n  error_rate: 5")
	c.want(exitTrouble, "mcpcert.yaml:2", "certify", "--agent", "shop")
}

func TestAgentWithNoSuitePassesByDoingWhatItIsTold(t *testing.T) {
	c := newCertifier(t)
	c.record("shop", "v1", 12, telemetry.OK)
	told := c.want(exitInconclusive, "no ground truth", "certify")
	setting := regexp.MustCompile(`put this in mcpcert.yaml: (.*)`).FindStringSubmatch(told)
	_, next, _ := strings.Cut(told, "Record about ")
	var more int
	if _, err := fmt.Sscanf(next, "%d more runs", &more); err != nil || setting == nil {
		t.Fatalf("the certificate does not say what to do:\n%s", told)
	}
	c.write("mcpcert.yaml", setting[1])
	c.want(exitInconclusive, "more runs", "certify")
	c.record("shop", "v1", more, telemetry.OK)
	c.want(exitDone, "PASS  shop, release v1  (selection accuracy not assessed)", "certify")
}

func TestImportedRunsPassOnlyForWhatIsOnRecord(t *testing.T) {
	c := newCertifier(t)
	var runs strings.Builder
	for i := range 60 {
		fmt.Fprintf(&runs, `{"run": "r%d", "agent": "shop", "release": "v1", "messages": [{"role": "assistant", `+
			`"tool_calls": [{"id": "1", "function": {"name": "get", "arguments": "{}"}}]}, `+
			`{"role": "tool", "tool_call_id": "1", "content": "ok"}]}`+"\n", i)
	}
	c.want(exitDone, "", "import", c.write("runs.jsonl", runs.String()))
	_, setting, _ := strings.Cut(c.want(exitInconclusive, "no call was timed", "certify"), "put this in mcpcert.yaml: ")
	setting, _, _ = strings.Cut(setting, "\n")
	c.write("mcpcert.yaml", setting)
	c.want(exitDone, "(selection accuracy not assessed; known tool rate not assessed; "+
		"valid argument rate not assessed; latency p95 not assessed)", "certify")
}

func TestCertificatesAreKeptAndPrintedAgain(t *testing.T) {
	c := newCertifier(t)
	c.want(exitDone, "Found no certificate", "certificates")
	c.want(exitTrouble, "no such certificate", "certificates", "latest")
	c.record("shop", "v1", 3, telemetry.ToolError)
	printed := c.want(exitFail, "", "certify")
	first := c.certificate(exitDone, "certificates", "latest")
	c.record("shop", "v2", 3, telemetry.OK)
	second := c.certificate(exitInconclusive, "certify")

	c.want(exitDone, printed, "certificates", first.ID[:8])
	c.want(exitDone, printed, "certificates", "latest", "--release", "v1")
	c.want(exitTrouble, "0 certificates have an id", "certificates", "xyz")
	if list := c.want(exitDone, "", "certificates"); !regexp.MustCompile(
		second.ID + `.* inconclusive +shop +v2\n` + first.ID + `.* fail +shop +v1\n$`).MatchString(list) {
		t.Errorf("the list is\n%s", list)
	}
	if lines := c.want(exitDone, second.ID, "certificates", "--format", "json"); strings.Count(lines, "\n") != 2 {
		t.Errorf("the JSON lines are\n%s", lines)
	}
}

func TestRealErrorMessageIsAtHandButNeverInAPipe(t *testing.T) {
	c := newCertifier(t)
	c.want(exitDone, "", "import", c.write("runs.jsonl", `{"run": "r", "agent": "shop", "release": "v1", "messages": [
		{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "get", "arguments": "{}"}},
			{"id": "2", "function": {"name": "get", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "1", "is_error": true, "content": "too busy"},
		{"role": "tool", "tool_call_id": "2", "is_error": true, "content": "no order W1705"}]}`))
	out := c.want(exitFail, "no order *", "certify") + c.want(exitFail, "", "certify", "--format", "json")
	if strings.Contains(out, "W1705") {
		t.Errorf("the message is in\n%s", out)
	}
	certificate, store := c.certificate(exitFail, "certify"), c.openDatabase()
	defer store.Close()
	for _, kind := range certificate.Errors {
		if got := exampleOf(t.Context(), store, certificate, kind); got != strings.Replace(kind.Signature, "*", "W1705", 1) {
			t.Errorf("the example of %q is %q", kind.Signature, got)
		}
	}
}

type storeOfReader struct{ telemetry.Store }

func (storeOfReader) KeepCertificate(context.Context, telemetry.KeptCertificate) error {
	return errors.New("permission denied")
}

func TestStoreThatRefusesTheCertificateCostsOnlyAWarning(t *testing.T) {
	c := newCertifier(t)
	c.record("shop", "v1", 3, telemetry.ToolError)
	store := storeOfReader{c.openDatabase()}
	defer store.Close()
	var stdout, stderr bytes.Buffer
	a := &app{stdout: &stdout, stderr: &stderr, config: &config{}}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: "shop", Release: "v1"}}
	_, err := a.certifyRelease(t.Context(), store, filter, certifyOptions{})
	if err != nil || !strings.HasPrefix(stdout.String(), "FAIL") ||
		!strings.Contains(stderr.String(), "not kept: permission") {
		t.Errorf("error %v, stdout %q, stderr %q", err, &stdout, &stderr)
	}
}
