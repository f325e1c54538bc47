package didyoumean

import "testing"

func TestClosest(t *testing.T) {
	known := []string{"run", "task", "tags", "messages", "error_rate", "duration"}
	for word, want := range map[string]string{
		"mesages": "messages", "tsak": "task", "Run": "run", "error-rate": "error_rate", "run_id": "run",
		"dur": "duration", "model": "", "": "", "x": "",
	} {
		if got := Closest(word, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
