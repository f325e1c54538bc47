package grafana

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/dashboards/grafana/internal/boards"
	"github.com/mcpcert/mcpcert/internal/stacktest"
)

var update = flag.Bool("update", false, "write the dashboards' JSON anew")

func TestJSONIsCurrent(t *testing.T) {
	all, err := boards.All()
	stacktest.Check(t, err)
	for name, board := range all {
		var built bytes.Buffer
		encoder := json.NewEncoder(&built)
		encoder.SetIndent("", "  ")
		stacktest.Check(t, encoder.Encode(board))
		// The SDK's own encoders escape these for HTML, which makes queries hard to read.
		want := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(built.String())
		path := filepath.Join("json", name+".json")
		if *update {
			stacktest.Check(t, os.WriteFile(path, []byte(want), 0o644))
		}
		if got, _ := os.ReadFile(path); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf("%s is out of date: go test ./dashboards/grafana -run TestJSONIsCurrent -update", path)
		}
	}
	if files := stacktest.Dashboards(t); len(files) != len(all) {
		t.Errorf("json/ has %d files, for %d dashboards", len(files), len(all))
	}
}

var (
	linkTo       = regexp.MustCompile(`"/d/([\w-]+)\?(.*)"`)
	linkVariable = regexp.MustCompile(`var-(\w+)=|\$\{(\w+):queryparam\}`)
	linkColumn   = regexp.MustCompile(`__data\.fields\[\\"(.+?)\\"\]`)
)

func TestLinksLeadToDashboardsAndTheirVariables(t *testing.T) {
	variables, links := map[string][]string{}, 0
	for _, d := range stacktest.Dashboards(t) {
		for _, v := range d.Templating.List {
			variables[d.UID] = append(variables[d.UID], v.Name)
		}
	}
	for _, d := range stacktest.Dashboards(t) {
		for _, link := range linkTo.FindAllStringSubmatch(stacktest.Read(t, "dashboards/grafana/json/"+d.Name+".json"), -1) {
			links++
			for _, set := range linkVariable.FindAllStringSubmatch(link[2], -1) {
				if !slices.Contains(variables[link[1]], set[1]+set[2]) {
					t.Errorf("%s links to %s, which has no variable %s", d.Name, link[1], set[1]+set[2])
				}
			}
		}
	}
	if links == 0 {
		t.Error("no link was found")
	}
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	tests, err := filepath.Abs("alerts/rules_test.yaml")
	stacktest.Check(t, err)
	stacktest.Output(t, stacktest.Command(t, nil, stacktest.Tool(t, "promtool"), "test", "rules", tests))
}
