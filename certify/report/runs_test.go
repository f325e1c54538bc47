package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestLongRunListIsWrittenAsItGrows(t *testing.T) {
	var out strings.Builder
	list := NewRunList(&out, Terminal{})
	for i := rowsABlock; i >= 0; i-- {
		run := &telemetry.Run{Labels: telemetry.Labels{Agent: "shop", Release: "v1", Run: fmt.Sprint("r", i)}}
		if err := list.Add(run, grade.Grade{Passed: telemetry.Yes}); err != nil {
			t.Fatal(err)
		}
	}
	if written := strings.Count(out.String(), "\n"); written != 1+rowsABlock {
		t.Errorf("%d lines were written before the end", written)
	}
	if err := list.End(); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	first, last, sum := lines[1], lines[1+rowsABlock], lines[3+rowsABlock]
	if last != strings.Replace(first, "r1000", "r0   ", 1) || sum != "1,001 runs of shop, release v1: 1,001 passed" {
		t.Errorf("got\n%s\n%s\n%s", first, last, sum)
	}
}
