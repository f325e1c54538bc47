package main

import (
	"strings"
	"testing"
)

func TestCallsUnderAnotherServerNameArePointedOut(t *testing.T) {
	const hint = `on record under the server name "orders"`
	c, store := newCertifier(t), storeOfFailures(t, "order not found")
	c.want(exitTrouble, hint, "mock", "--store", store, "--server", "mine")
	for args, want := range map[string]bool{
		"--server mine": true, "--server orders --release v2": false, "--release v2": false,
	} {
		_, stdout, _ := runLint(t, `[{"name": "refund"}]`, append(strings.Fields(args), "--store", store, "--tools", "-")...)
		if !strings.Contains(stdout, "No error message was examined") || strings.Contains(stdout, hint) != want {
			t.Errorf("lint %s says:\n%s", args, stdout)
		}
	}
}
