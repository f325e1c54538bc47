package generate

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPromptKeepsItsSenseOrIsTaggedWeak(t *testing.T) {
	for _, c := range [][4]string{
		{"add", "Add two numbers", "work out the total of two numbers.", ""},
		{"check_out", "Charge the card and ship the order.", "charge the card and ship the order.", ""},
		{"check_out", "Check out the cart.", "[…] the cart", "weak"},
		{"search", "Search.", "look for what I give you.", "weak"},
		{"book_room", "\n  Args:\n    day: first day\n", "book the room.", ""},
		{"rows", "This tool returns approx. 5 users.", "get approx. 5 users.", ""},
		{"delete_all", "Do not use unless asked. Deletes all notes.", "remove all notes.", ""},
		{"天気", "都市の天気を取得します。詳細。", "を取得します.", "weak"},
		{"fetch", "Fetches a URL and optionally extracts its text.", "retrieve a URL and optionally extract its text.", ""},
	} {
		tools := listed(t, fmt.Sprintf(`[{"name": %q, "description": %q}]`, c[0], c[1]))
		task := generated(t, Options{Lists: tools}).Suite.Tasks[0]
		if !strings.Contains(task.Prompt, c[2]) || task.Tags["prompt"] != c[3] {
			t.Errorf("%s: %q, tagged %v", c[0], task.Prompt, task.Tags)
		}
	}
}

func TestAToolWithOneCallGetsItsShare(t *testing.T) {
	counts := map[string]int{}
	for _, task := range generated(t, Options{Lists: listed(t, shopTools), Count: 100}).Suite.Tasks {
		if task.Trap == "" {
			counts[task.Tags["tool"]]++
		}
	}
	if counts["list_orders"] < 10 {
		t.Errorf("the tasks go to %v", counts)
	}
}

func TestOneExampleOfFreeTextDoesNotLimitTheSuite(t *testing.T) {
	tools := listed(t, `[{"name": "set_note", "description": "Store a note.",
		"inputSchema": {"required": ["text"], "properties": {"text": {"type": "string", "examples": ["a"]}}}}]`)
	if made := len(generated(t, Options{Lists: tools, Count: 40}).Suite.Tasks); made != 40 {
		t.Errorf("made %d tasks", made)
	}
}
