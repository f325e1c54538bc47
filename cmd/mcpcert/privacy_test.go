package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// mailRun is a run of the task "mail" that calls send with these arguments.
func mailRun(id, arguments string) string {
	return fmt.Sprintf(`{"run": %q, "agent": "a", "release": "1", "task": "mail", "answer": "Sent to ann@example.com.", `+
		`"messages": [{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "send", "arguments": %q}}]}, `+
		`{"role": "tool", "tool_call_id": "1", "content": "done"}]}`+"\n", id, arguments)
}

const mailSuite = `tasks: [{id: mail, expect: [{tool: send, args: {to: ann@example.com}}],
  answer: {contains: ann@example.com}}]`

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

func TestPrivacySettingsHoldUnlessAFlagOverridesThem(t *testing.T) {
	i := newImporter(t, map[string]string{
		"runs": mailRun("r", `{"userSSN": 1, "token": "ETH", "by": "EMP-12", "to": "ann@example.com", "pad": "`+
			strings.Repeat("x ", 200)+`"}`),
		"mcpcert.yaml": `privacy: {capture: anonymous, payload_limit: 300B, secret_keys: ssn, keep_keys: [token], ` +
			`secret_patterns: ['EMP-\d+']}`,
	})
	i.want(0, "", "", "import runs")
	wantAll(t, i.calls(), `\"to\": \"[EMAIL:`, `"truncated":true`)
	t.Setenv("MCPCERT_PAYLOAD_LIMIT", "1KB")
	i.want(0, "", "", "import --capture redacted runs")
	wantAll(t, i.calls(), `{"userSSN":"[REDACTED]","token":"ETH","by":"[REDACTED]","to":"ann@example.com"`, `"truncated":false`)
}

func TestBadPrivacySettingsNameTheirCause(t *testing.T) {
	for setting, says := range map[string]string{
		"capture: anon":          "mcpcert.yaml:2: capture: must be one of redacted, anonymous, full, none",
		"payload_limit: 64":      "mcpcert.yaml:2: payload_limit: write a size from 256B to 4MiB",
		"secret_keys: ssn, pin":  `mcpcert.yaml:2: "ssn, pin" is no key`,
		"secret_patterns: ['(']": `mcpcert.yaml:2: "secret_patterns" is not a regular expression`,
		"secret_key: ssn":        `did you mean "secret_keys"`,
		"anonymous_key: short":   "mcpcert.yaml:2: anonymous_key: a key needs 16 characters or more",
		"anonymous_key: ${NONE}": "mcpcert.yaml:2: the variable NONE is not set",
	} {
		i := newImporter(t, map[string]string{"mcpcert.yaml": "privacy:\n  " + setting})
		i.want(2, says, mailRun("r", "{}"), "annotate --capture anonymous")
	}
}

func TestPlainAndAnonymousRunsAreGradedAlikeInOneStore(t *testing.T) {
	i := newImporter(t, map[string]string{"suite": mailSuite})
	runs := func(prefix string) string {
		return mailRun(prefix+"right", `{"to": "ann@example.com"}`) + mailRun(prefix+"wrong", `{"to": "bob@example.com"}`)
	}
	i.want(0, "", runs("plain-"), "import -")
	i.want(0, "", runs("own-"), "import --capture anonymous -")
	t.Setenv(keyVariable, "the key of a whole fleet")
	i.want(0, "", runs("fleet-"), "import --capture anonymous -")
	for line := range strings.Lines(i.want(0, "", "", "runs --suite suite --format json")) {
		wantAll(t, line, fmt.Sprintf(`"passed":%t`, strings.Contains(line, `-right"`)))
	}
	wantAll(t, i.want(1, "", "", "certify --suite suite"), "3 of 6 runs")
	wantAll(t, i.want(0, "", "", "show fleet-wrong --suite suite"), "wrong to", "[EMAIL:")
}

func TestTheWrongKeyOrNoneNeitherFailsNorPassesARelease(t *testing.T) {
	i := newImporter(t, map[string]string{"suite": mailSuite, "mcpcert.yaml": `{confidence: off, thresholds: ` +
		`{known_tool_rate: off, valid_argument_rate: off, latency_p95: off, argument_accuracy: 90%, pass^2: 70%, ` +
		`faults: {invalid_arguments: 20%}}}`})
	runs := mailRun("forgot", "{}")
	for n := range 9 {
		runs += mailRun(fmt.Sprint(n), `{"to": "ann@example.com"}`)
	}
	t.Setenv(keyVariable, "the key of a whole fleet")
	i.want(0, "", runs, "import --capture anonymous -")
	i.want(0, "", "", "certify --suite suite")
	for _, key := range []string{"the key of another fleet", ""} {
		t.Setenv(keyVariable, key)
		certificate := i.want(3, "", "", "certify --suite suite --format json")
		wantAll(t, certificate, "9 runs could not be graded", "which is missing", keyVariable)
	}
	t.Setenv(keyVariable, "short")
	i.want(3, "warning: grading without the key for anonymous runs: "+keyVariable, "", "certify --suite suite")
	if _, err := os.Stat(filepath.Join("data", keyFile)); err == nil {
		t.Error("a key was made, though none was needed")
	}
}

func TestProcessesThatComeAtOnceShareOneKey(t *testing.T) {
	for range 10 {
		a := &app{dataFlag: filepath.Join(t.TempDir(), "new"), config: &config{}}
		ids := make([]string, 8)
		var group sync.WaitGroup
		for n := range ids {
			group.Go(func() {
				key, err := a.recordingKey()
				ids[n] = fmt.Sprint(key, err)
			})
		}
		group.Wait()
		for _, id := range ids {
			if want := fmt.Sprint(a.gradingKeys()[0], nil); id != want {
				t.Fatalf("the keys are %v, and the folder's is %s", ids, want)
			}
		}
	}
}

func TestAProxyLeavesADamagedKeyAloneAndTakesItOnceItIsRestored(t *testing.T) {
	path := filepath.Join(t.TempDir(), keyFile)
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		a := &app{dataFlag: filepath.Dir(path), config: &config{}, log: slog.New(slog.NewTextHandler(&log, nil))}
		write("")
		key := a.seekRecordingKey(t.Context())
		time.Sleep(time.Minute + time.Second)
		if key() != nil || strings.Count(log.String(), "restore the file") != 1 {
			t.Fatalf("the key is %v, and the log says: %s", key(), &log)
		}
		write("\uFEFFthe key as it was saved\r\n")
		time.Sleep(time.Minute)
		t.Setenv(keyVariable, "the key as it was saved")
		if given, _ := a.givenKey(); fmt.Sprint(key()) != given.String() {
			t.Errorf("the key is %v, want %v", key(), given)
		}
	})
}
