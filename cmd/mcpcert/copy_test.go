package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestAStoresPasswordIsNeverRepeated(t *testing.T) {
	const open, secret = "clickhouse://me@127.0.0.1:1/db", "clickhouse://me:hunter2@127.0.0.1:1/db"
	var said bytes.Buffer
	status := run(t.Context(), []string{"copy", secret, "--data", t.TempDir()}, nil, &said, &said)
	if status != exitTrouble || strings.Contains(said.String(), "hunter2") {
		t.Errorf("exit status %d: %s", status, &said)
	}
	for url, want := range map[string]bool{open: true, secret: false, open + "?password=hunter2": false} {
		if got := slices.Contains((&app{storeFlag: url}).terminal().Flags, url); got != want {
			t.Errorf("%s is suggested: %t", url, got)
		}
	}
}
