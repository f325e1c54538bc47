package report

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/certify"
)

func indexOf(t *testing.T, releases ...NightRelease) string {
	t.Helper()
	var page strings.Builder
	if err := Index(&page, Night{Time: time.Date(2026, 1, 31, 2, 0, 0, 0, time.UTC), Releases: releases}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestIndexPutsTheWorstFirst(t *testing.T) {
	page := indexOf(t,
		NightRelease{Agent: "fine", Certificate: &certify.Certificate{Verdict: certify.Pass}, Previous: certify.Fail},
		NightRelease{Agent: "quiet", Silent: true, LastSeen: time.Date(2026, 1, 20, 9, 0, 0, 0, time.UTC)},
		NightRelease{Agent: "broken", Problem: "no such suite"},
		NightRelease{Agent: "as-ever", Certificate: failedCertificate("x"), Previous: certify.Fail},
		NightRelease{Agent: "newly", Certificate: failedCertificate("x"), Previous: certify.Pass, Report: "a b/#1.html"},
	)
	wantInOrder(t, page, "2 releases failed, 1 release could not be certified, 1 agent went silent.", "1 verdict got worse",
		"newly", "Worse: was Pass", "Failed calls: 5.04%", "as-ever", "Not certified broken", "no such suite",
		"Silent quiet", "20 Jan 2026", "fine", "Was Fail")
	if !strings.Contains(page, `href="./a%20b/%231.html"`) {
		t.Error("no link to the report")
	}
	wantInOrder(t, indexOf(t), "Nothing was certified.")
}

func TestIndexKeepsRecordedTextAsText(t *testing.T) {
	wantInert(t, indexOf(t,
		NightRelease{Agent: hostileHTML, Release: hostileHTML, Certificate: hostileCertificate(), Report: "javascript:x"},
		NightRelease{Problem: hostileHTML, Previous: certify.Verdict(hostileHTML)},
	))
}

func TestBadge(t *testing.T) {
	for verdict, word := range map[certify.Verdict]string{certify.Fail: "fail", Silent: "silent", "": "not certified"} {
		var svg strings.Builder
		if err := Badge(&svg, "\uffff"+hostileHTML, verdict); err != nil {
			t.Fatal(err)
		}
		wantInert(t, svg.String())
		var badge struct {
			Texts []string `xml:"g>text"`
		}
		if err := xml.Unmarshal([]byte(svg.String()), &badge); err != nil {
			t.Fatal(err)
		}
		if len(badge.Texts) != 2 || !strings.Contains(badge.Texts[0], "<script>") || badge.Texts[1] != word {
			t.Errorf("the badge of %q reads %q", verdict, badge.Texts)
		}
	}
}
