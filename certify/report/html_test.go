package report

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

var hostileHTML = "\"'><script>alert(1)</script></title>\u202e\x00\x1b\xff" + strings.Repeat("w", 3000)

func htmlOf(t *testing.T, d *Dossier) string {
	t.Helper()
	var page strings.Builder
	if err := HTML(&page, d); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// wantInOrder checks that a page, read without its tags, says these things one after another.
func wantInOrder(t *testing.T, page string, wants ...string) {
	t.Helper()
	_, body, _ := strings.Cut(page, "<body>")
	text := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, ""))), " ")
	for _, want := range wants {
		_, rest, found := strings.Cut(text, want)
		if !found {
			t.Fatalf("no %q in %.1500s", want, text)
		}
		text = rest
	}
}

func wantInert(t *testing.T, page string) {
	t.Helper()
	for _, bad := range []string{"<script", "\u202e", "\x00", "\x1b", "\xff", " style=", strings.Repeat("w", 700), "ZgotmplZ"} {
		if i := strings.Index(page, bad); i >= 0 {
			t.Errorf("the page holds %.12q, after %q", bad, page[max(i-200, 0):i])
		}
	}
}

// fillHostile sets every exported field, so that a field that is added later is tested too.
func fillHostile(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString(hostileHTML)
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(2)
	case v.CanFloat():
		v.SetFloat(0.5)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillHostile(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fillHostile(v.Index(0))
		fillHostile(v.Index(1))
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fillHostile(key)
		fillHostile(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fillHostile(field)
		}
	}
}

func hostileCertificate() *certify.Certificate {
	var c certify.Certificate
	fillHostile(reflect.ValueOf(&c).Elem())
	m := c.Metrics[hostileHTML]
	m.Category, m.Verdict = certify.Reliability, certify.Fail
	c.Metrics[hostileHTML], c.Metrics["error_rate"], c.Metrics["error_rate["+hostileHTML+"]"] = m, m, m
	return &c
}

func TestHTMLKeepsRecordedTextAsText(t *testing.T) {
	var g grade.Grade
	fillHostile(reflect.ValueOf(&g.Faults).Elem())
	g.Roles = make([]grade.Role, 2)
	call := telemetry.Call{Tool: hostileHTML, Outcome: telemetry.ToolError, Signature: hostileHTML}
	run := &telemetry.Run{Labels: telemetry.Labels{Run: hostileHTML, Task: hostileHTML}, Calls: []telemetry.Call{call, call}}
	earlier := []*certify.Certificate{hostileCertificate()}
	page := htmlOf(t, &Dossier{
		Certificate: hostileCertificate(), nights: earlier, releases: earlier, examples: []example{newExample(run, g)},
	})
	wantInert(t, page)
	wantInOrder(t, page, "<script>alert(1)", "Against", "Across nights", "Recurring errors", "People's labels", "Judge",
		"Expected", "Warnings")
}

func TestHTMLOfAnEmptyCertificate(t *testing.T) {
	wantInOrder(t, htmlOf(t, &Dossier{Certificate: &certify.Certificate{}}), "Nothing was checked.")
}

func TestHTMLAllowsOnlyItsOwnStylesheet(t *testing.T) {
	page := htmlOf(t, &Dossier{Certificate: failedCertificate("shop")})
	digest := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<style>(.*)</style>`).FindStringSubmatch(page)[1]))
	policy := fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'", base64.StdEncoding.EncodeToString(digest[:]))
	if !strings.Contains(html.UnescapeString(page), policy) {
		t.Errorf("no policy %q in %.500s", policy, page)
	}
	if loads := regexp.MustCompile(`https?:|url\(|@import| src=`).FindString(page); loads != "" {
		t.Errorf("the page holds %q", loads)
	}
}

func TestHTMLOpensWithWhatChanged(t *testing.T) {
	c, previous := failedCertificate("shop"), failedCertificate("shop")
	c.Baseline = &certify.Baseline{Release: "v6", Regressions: []string{"latency_p95"}, Changes: []certify.Change{
		{Metric: "latency_p95", Unit: certify.Seconds, Before: new(0.1), After: new(0.25), P: new(0.01), Regressed: true},
	}}
	was := previous.Metrics["error_rate"]
	was.Verdict, was.Value, was.Threshold = certify.Pass, new(0.01), new(0.1)
	previous.Metrics["error_rate"], previous.Verdict, previous.Time = was, certify.Pass, c.Time.Add(-24*time.Hour)
	wantInOrder(t, htmlOf(t, &Dossier{Certificate: c, nights: []*certify.Certificate{previous}}),
		"Fail", "1 of 3 checks failed, and 2 could not be settled.", "1 regression from v6.", "previous certificate was Pass",
		"Failed calls: 5.04% · must be at most 5%", "It passed in the previous certificate.",
		"Regression Call latency, p95: 250ms", "Was 100ms in v6. That is a change beyond chance.",
		"Inconclusive Runs with the right tools", "Mend it.",
		"Since the previous certificate", "1.0% 5.04% pass → Fail", "The threshold of error_rate was at most 10%.",
		"Across nights", "30 Jan", "31 Jan")
}

func TestARegressionCitesOnlyARunThatBearsOnIt(t *testing.T) {
	c := &certify.Certificate{
		Tools:    []certify.Tool{{Failed: 1, Run: "failed"}, {Unlisted: 1, Run: "unlisted"}},
		Baseline: &certify.Baseline{Worse: []certify.Flip{{After: certify.TrialCount{Run: "worse"}}}},
	}
	for metric, want := range map[string]string{"known_tool_rate": "unlisted", "task_pass_rate": "worse", "latency_p95": ""} {
		if got := regressedRun(c, certify.Metric{Name: metric}); got != want {
			t.Errorf("%s cites %q, want %q", metric, got, want)
		}
	}
}
