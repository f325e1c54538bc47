package lint_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/lint"
	"github.com/mcpcert/mcpcert/telemetry"
)

// offer makes a server of each "name: description".
func offer(tools ...string) (lists []telemetry.ToolList) {
	for i, text := range tools {
		tool := soundTool()
		tool.Name, tool.Description, _ = strings.Cut(text, ": ")
		lists = append(lists, telemetry.ToolList{Server: fmt.Sprint("s", i), Tools: []telemetry.Tool{tool}})
	}
	return lists
}

func TestLookAlikes(t *testing.T) {
	for _, c := range []struct {
		a, b            string
		alike, reported bool
	}{
		{"search: Finds mail", "search: Looks through the wiki", true, true},
		{"get_user: One account", "fetchUsers: Every member", true, true},
		{"alpha: Sends a message", "beta: Sends a message", true, true},
		{"get_order: Get an order by id", "get_order_details: Get the details of an order by id", true, true},
		{"get_user: One account", "get_users: Every member; for one, call get_user.", true, false},
		{"star_repo: Star a repository", "unstar_repo: Unstar a repository", false, false},
		{"csv_to_json: Convert CSV to JSON", "json_to_csv: Convert JSON to CSV", false, false},
		{"get_issue: Get an issue of a repository", "get_tag: Get a tag of a repository", false, false},
		{"read_file: Read a file as text", "read_text_file: Read a file as text, whole", true, true},
		{"get_issue: Get an issue", "get_issue_comments: Get an issue's comments", false, false},
		{"get_commit: Get a commit", "list_commits: Get a list of commits", false, false},
		{"ping", "reboot", false, false},
	} {
		lists := offer(c.a, c.b)
		reported := slices.ContainsFunc(lint.Tools(lists), func(f lint.Finding) bool { return f.Check == "confusable_tools" })
		if alike := len(lint.Confusable(lists)) == 1; alike != c.alike || reported != c.reported {
			t.Errorf("%+v: alike is %v, and reported %v", c, alike, reported)
		}
	}
}

func TestCopiesOfADescriptionMakeFewPairs(t *testing.T) {
	var tools []string
	for i := range 100 {
		tools = append(tools, fmt.Sprintf("tool%d: Calls the API", i))
	}
	if pairs := len(lint.Confusable(offer(tools...))); pairs < 99 || pairs > 500 {
		t.Errorf("%d pairs", pairs)
	}
}

func TestAWellKeptListHasFewLookAlikes(t *testing.T) {
	if pairs := lint.Confusable(publicTools(t, "github.json")); len(pairs) == 0 || len(pairs) > 8 {
		t.Errorf("%d pairs: %v", len(pairs), pairs)
	}
}
