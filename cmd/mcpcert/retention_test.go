package main

import "testing"

func TestOnlyACommandThatPrunesShortensTheRetention(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		prunes      bool
		given, want string
	}{
		{false, "1d", "30d"}, {false, "365d", "365d"}, {false, "90d", "365d"}, {true, "", "365d"},
		{true, "7d", "7d"}, {false, "", "7d"}, {false, "off", "off"}, {true, "", "off"},
	} {
		a := &app{config: &config{}, prunes: step.prunes}
		if step.given != "" && a.config.Retention.Set(step.given) != nil {
			t.Fatalf("%s was refused", step.given)
		}
		if got := a.settleRetention(ownPlace(dir)).String(); got != step.want {
			t.Errorf("%+v: got %s", step, got)
		}
	}
	if new(retention).Set("6m") == nil {
		t.Error("6m was taken, though it may mean months")
	}
}
