//go:build !race

package main

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/demo"
	"github.com/mcpcert/mcpcert/telemetry"
)

func TestTrafficSuggestsACommandThatWorksAfterIt(t *testing.T) {
	c := newCertifier(t)
	// With no proxy in between, these stand for the round's calls. They are dated an hour from now.
	c.runs = int(time.Now().Add(time.Hour).Unix() - 1_700_000_000)
	for _, release := range demo.Releases() {
		c.record(demo.Agent, release.Name, 1, telemetry.ToolError)
	}
	shop := httptest.NewServer(demo.ShopHandler(0))
	defer shop.Close()
	printed := c.want(exitDone, "", "demo", "traffic", "--rounds", "1", "--pause", "0", shop.URL+"/mcp")
	suggested := regexp.MustCompile(`show \S+ --suite \S+`).FindString(printed)
	if suggested == "" {
		t.Fatalf("no run to show in:\n%s", printed)
	}
	c.want(exitDone, "", strings.Fields(suggested)...)
}
