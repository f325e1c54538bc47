package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestOneCertificateIsWrittenInEveryForm(t *testing.T) {
	c := newCertifier(t)
	c.record("shop", "v1", 5, telemetry.ToolError)
	forms := []struct{ file, format, mark string }{
		{"a.md", "markdown", "## ❌ FAIL"}, {"new/a.XML", "junit", "<failure"}, {"a.json", "json", `"verdict": "fail"`},
		{"a.html", "html", "<!doctype html>"},
	}
	args := []string{"certify"}
	for _, form := range forms {
		args = append(args, "--report", filepath.Join(c.dir, form.file))
	}
	id := c.certificate(exitFail, args...).ID
	for _, form := range forms {
		file, err := os.ReadFile(filepath.Join(c.dir, form.file))
		if err != nil || !strings.Contains(string(file), form.mark) || !strings.Contains(string(file), id) {
			t.Errorf("%s: %v\n%s", form.file, err, file)
		}
		if again := c.want(0, form.mark, "certificates", id, "--format", form.format); again != string(file) {
			t.Errorf("%s was\n%s\nand is printed again as\n%s", form.file, file, again)
		}
	}
	c.want(exitFail, "<testsuites", "certify", "--format", "junit")
	c.want(exitTrouble, "give its id", "certificates", "--format", "markdown")
	c.want(exitTrouble, "must be one of text, json;", "compare", "--format", "markdown")
}

func TestReportsAreCheckedBeforeAnyWork(t *testing.T) {
	c := newCertifier(t)
	c.record("shop", "v1", 5, telemetry.OK)
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the agent was called") }))
	defer agent.Close()
	kept, fresh := c.write("kept.json", "{}"), filepath.Join(c.dir, "fresh.xml")
	for _, command := range [][]string{{"certify"}, {"run", "--agent-url", agent.URL}} {
		for says, flags := range map[string][]string{
			"must end in":            {"--report", "report.pdf"},
			"cannot be written":      {"--report", fresh, "--report", kept, "--report", filepath.Join(kept, "a.md")},
			"overwrite the baseline": {"--report", kept, "--baseline", kept},
			"overwrite the suite":    {"--report", kept, "--suite", kept},
		} {
			c.want(exitTrouble, says, append(command, flags...)...)
		}
	}
	c.want(0, "Found no certificate", "certificates")
	if text, _ := os.ReadFile(kept); string(text) != "{}" {
		t.Errorf("a file that was there now holds %q", text)
	}
	if _, err := os.Stat(fresh); err == nil {
		t.Error("an empty report was left")
	}
}

func TestHTMLOfACertificateThatOutlivedItsSuite(t *testing.T) {
	c := newCertifier(t)
	c.record("shop", "v1", 5, telemetry.ToolError)
	path := c.write("suite.yaml", "tasks: [{id: a, prompt: one, expect: [{tool: get_order}]}]")
	c.want(exitFail, "", "certify", "--suite", path)
	c.write("suite.yaml", "tasks: [{id: b, prompt: two, expect: [{tool: get_order}]}]")
	if c.want(0, "has changed or cannot be read", "certificates", "latest", "--format", "html") == "" {
		t.Error("no report was printed")
	}
}
