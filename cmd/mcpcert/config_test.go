package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

func configOf(t *testing.T, text string) (*config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mcpcert.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return loadConfig(path, false)
}

func goodConfig(t *testing.T, text string) *config {
	t.Helper()
	c, err := configOf(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestConfigThresholdSpellings(t *testing.T) {
	type want = certify.Thresholds
	for text, want := range map[string]want{
		"error_rate: 2%":                  {"error_rate": {Value: 0.02}},
		"error_rate: 5 %":                 {"error_rate": {Value: 0.05}},
		"error_rate: 5\u00a0%":            {"error_rate": {Value: 0.05}},
		"error_rate: 0.7%":                {"error_rate": {Value: 0.007}},
		"error_rate: 2,5 %":               {"error_rate": {Value: 0.025}},
		"error_rate: 0.02":                {"error_rate": {Value: 0.02}},
		`error_rate: ".02"`:               {"error_rate": {Value: 0.02}},
		"error_rate: 1e-3":                {"error_rate": {Value: 0.001}},
		"error_rate: 0":                   {"error_rate": {Value: 0}},
		"error_rate: Off":                 {"error_rate": {Off: true}},
		"error_rate: false":               {"error_rate": {Off: true}},
		"known_tool_rate: 1":              {"known_tool_rate": {Value: 1}},
		"latency_p95: 1.5s":               {"latency_p95": {Value: 1.5}},
		"startup_max: 250 ms":             {"startup_max": {Value: 0.25}},
		"pass^4: 60%":                     {"pass^4": {Value: 0.6}},
		"rule_violations: 3":              {"rule_violations": {Value: 3}},
		"faults: {unreachable_goal: 5%}":  {"faults.unreachable_goal": {Value: 0.05}},
		"faults: {invalid_arguments: 0%}": {"faults.invalid_arguments": {Value: 0}},
	} {
		got := goodConfig(t, "thresholds:\n  "+text).forAgent("any").Thresholds
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestConfigMistakesNameTheLineAndTheCause(t *testing.T) {
	for _, c := range [][2]string{
		{"threshold:\n  error_rate: 2%", `:1: unknown key "threshold"; did you mean "thresholds"?`},
		{"thresholds:\n  eror_rate: 2%", `:2: unknown key "eror_rate"; did you mean "error_rate"?`},
		{"thresholds:\n  error_rate: 5", `:2: "error_rate" is 5, which could mean two things; did you mean 5%?`},
		{"thresholds:\n  error_rate: 1", `:2: "error_rate" is 1, which could mean two things; did you mean 1%?`},
		{"thresholds:\n  error_rate: 101%", `:2: "error_rate" must be a rate from 0% to 100%`},
		{"thresholds:\n  error_rate: -1%", `:2: "error_rate" must be a rate`},
		{"thresholds:\n  error_rate: .nan", `:2: "error_rate" must be a rate`},
		{"thresholds:\n  error_rate: 2s", `:2: "error_rate" must be a rate`},
		{"thresholds:\n  error_rate:", `:2: "error_rate" must be a rate, such as 2% or 0.02, or off, not empty`},
		{"thresholds:\n  latency_p95:", `:2: "latency_p95" must be a time`},
		{"thresholds:\n  latency_p95: 500", `:2: "latency_p95" is 500, with no unit; did you mean 500s or 500ms?`},
		{"thresholds:\n  latency_p95: 5%", `:2: "latency_p95" must be a time`},
		{"thresholds:\n  rule_violations: 1.5", `:2: "rule_violations" must be a number of runs`},
		{"thresholds:\n  pass^0: 50%", `:2: unknown key "pass^0"; write pass^ and a number of trials`},
		{"thresholds:\n  pass@4: 50%", `:2: unknown key "pass@4"; write pass^ and a number of trials`},
		{"thresholds:\n  faults: 5%", `:2: "faults" must be a map from fault types to rates`},
		{"thresholds:\n  faults: {wrong_tol: 5%}", `:2: unknown key "wrong_tol"; did you mean "wrong_tool"?`},
		{"thresholds: [error_rate]", `:1: "thresholds" must be a map`},
		{"\nconfidence: 95", `:2: "confidence" is 95, which could mean two things; did you mean 95%?`},
		{"confidence: 100%", `:1: "confidence" must be at least 50% and below 100%`},
		{"confidence: 0.05", `:1: "confidence" must be at least 50% and below 100%`},
		{"tools:\n  a: {readonly: true}", `:2: unknown key "readonly"; did you mean "read_only"?`},
		{"tools:\n  a: {read_only: maybe}", `:2: "read_only" must be true or false`},
		{"tools:\n  a: read_only", `:2: "a" must be a map`},
		{"tools:\n  a: {task_pass_rate: 5%}", `:2: "task_pass_rate" cannot be set for a tool`},
		{"tools:\n  a: {thresholds: {error_rate: 5%}}", `:2: a tool's thresholds stand right under its name`},
		{"tools:\n  a:\n    expected_errors: ['(']", `:3: "expected_errors" is not a regular expression`},
		{"tools:\n  a:\n    expected_errors: ['']", `:3: an item of "expected_errors" is empty`},
		{"agents:\n  a:\n    thresholds: {error_rate: 5}", `:3: "error_rate" is 5`},
		{"agents:\n  a:\n    suit: a.yaml", `:3: unknown key "suit"; did you mean "suite"?`},
		{"thresholds:\n  error_rate: 1%\n  error_rate: 50%", `:3: `},
	} {
		text, want := c[0], c[1]
		if _, err := configOf(t, text); err == nil || !strings.Contains(err.Error(), "mcpcert.yaml"+want) {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestConfigOfOneAgentOverlaysThatOfAll(t *testing.T) {
	c := goodConfig(t, `
confidence: 99%
thresholds: {error_rate: 2%, latency_p95: 1s}
tools:
  "*": {idempotent: false}
  "find_*": {read_only: true, latency_p95: 20s, expected_errors: not found}
agents:
  support:
    suite: suites/support.yaml
    confidence: off
    thresholds: {error_rate: 1%}
    tools:
      "find_*": {error_rate: 10%, expected_errors: [busy]}
      find_or_add: {read_only: false}
`)
	got := c.forAgent("support")
	want := certify.Settings{
		Suite:      filepath.Join(filepath.Dir(c.path), "suites", "support.yaml"),
		Confidence: certify.ConfidenceOff,
		Thresholds: certify.Thresholds{"error_rate": {Value: 0.01}, "latency_p95": {Value: 1}},
		Tools: certify.ToolList{
			{Pattern: "find_or_add", ReadOnly: telemetry.No, Thresholds: certify.Thresholds{}},
			{Pattern: "find_*", ReadOnly: telemetry.Yes,
				Thresholds: certify.Thresholds{"error_rate": {Value: 0.1}, "latency_p95": {Value: 20}}},
			{Pattern: "*", Idempotent: telemetry.No, Thresholds: certify.Thresholds{}},
		},
	}
	got.Tools[1].ExpectedErrors = nil
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if other := c.forAgent("other"); other.Confidence != 0.99 || other.Suite != "" ||
		other.Thresholds["error_rate"].Value != 0.02 {
		t.Errorf("another agent has %+v", other)
	}
	if own, all := c.expectedErrors("support"), c.expectedErrors("other"); len(own) != 2 || len(all) != 1 {
		t.Errorf("expected errors are %v for support and %v for others", own, all)
	}
}

func TestConfigNeedsAVariableOnlyWhenItIsUsed(t *testing.T) {
	c := goodConfig(t, "\nstore: clickhouse://u:${CONFIG_TEST_PASSWORD}@db:9000/x")
	if _, err := c.storeURL(); err == nil || !strings.Contains(err.Error(), "mcpcert.yaml:2") ||
		!strings.Contains(err.Error(), "CONFIG_TEST_PASSWORD") {
		t.Errorf("with the variable unset: %v", err)
	}
	t.Setenv("CONFIG_TEST_PASSWORD", "pw")
	if url, err := c.storeURL(); err != nil || url != "clickhouse://u:pw@db:9000/x" {
		t.Errorf("got %q, %v", url, err)
	}
}

func TestConfigDefaultFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := loadConfig("", true); err != nil {
		t.Errorf("with no file: %v", err)
	}
	if _, err := loadConfig("absent.yaml", true); err == nil {
		t.Error("a file that was asked for may be absent")
	}
	if err := os.WriteFile("mcpcert.yaml", []byte("\ufeffconfidence: off\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for readDefault, want := range map[bool]certify.Confidence{true: certify.ConfidenceOff, false: 0} {
		if c, err := loadConfig("", readDefault); err != nil || c.Confidence != want {
			t.Errorf("readDefault %t: %+v, %v", readDefault, c, err)
		}
	}
}
