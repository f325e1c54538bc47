package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

func TestACallThatBecomesATaskCountsOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	seen := u.runPeer(node(t, "task.js", u.proxied(officialServer(t, "everything", "stdio"))...)...)
	if diff := cmp.Diff([]string{"task created", "# Research Report: python (snake)"}, seen); diff != "" {
		t.Errorf("the client saw (-want +got):\n%s", diff)
	}
	want := []string{
		"simulate-research-query continued true true",
		"simulate-research-query ok true true",
		"the server's elicitation/create ok",
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(u.callsBothWays()))); diff != "" {
		t.Errorf("on record (-want +got):\n%s", diff)
	}
	if runs := u.runs(); len(runs) != 1 || runs[0].Calls != 1 || runs[0].Errors != 0 {
		t.Errorf("runs %+v, want one with one call and no error", runs)
	}
}

func TestOneClientOfThreeStdioServersMakesOneRun(t *testing.T) {
	t.Parallel()
	type server struct {
		Command []string `json:"command"`
		Call    toolCall `json:"call"`
	}
	u := newUser(t)
	servers, err := json.Marshal([]server{
		{u.proxied(officialServer(t, "filesystem", u.home), "--server", "files"),
			toolCall{"list_allowed_directories", []byte(`{}`)}},
		{u.proxied(officialServer(t, "everything", "stdio"), "--server", "everything"),
			toolCall{"echo", []byte(`{"message":"hi"}`)}},
		{u.proxied([]string{sdkServer(t)}, "--server", "shop"), toolCall{"fail", []byte(`{}`)}},
	})
	check(t, err)
	client := node(t, "several.js", string(servers))

	u.runPeer(client...)
	runs := u.runs()
	if len(runs) != 1 || runs[0].Calls != 6 || runs[0].Errors != 2 {
		t.Fatalf("runs %+v, want one with 6 calls and 2 errors", runs)
	}
	var order []string
	for _, c := range u.calls("--run", runs[0].Run) {
		order = append(order, c.Server)
	}
	if diff := cmp.Diff(slices.Repeat([]string{"files", "everything", "shop"}, 2), order); diff != "" {
		t.Errorf("the run's servers (-want +got):\n%s", diff)
	}

	u.runPeer(client...)
	if runs := u.runs(); len(runs) != 2 || runs[0].Calls != 6 || runs[1].Calls != 6 {
		t.Errorf("after a second client of the same name, runs %+v, want two with 6 calls each", runs)
	}
}

// langChainRecipe returns the code in the manual, so that what users copy is what is tested.
func langChainRecipe(t *testing.T, url string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "frameworks.md"))
	check(t, err)
	code := regexp.MustCompile("(?s)## LangChain.*?```js(.*?)```").FindSubmatch(page)
	const exampleURL = "http://127.0.0.1:8080/mcp"
	if code == nil || !strings.Contains(string(code[1]), exampleURL) {
		t.Fatalf("docs/frameworks.md has no LangChain recipe that uses %s", exampleURL)
	}
	return strings.ReplaceAll(string(code[1]), exampleURL, url)
}

func TestTheLangChainRecipeKeepsTwoConversationsApart(t *testing.T) {
	t.Parallel()
	for server, path := range map[string]string{"with sessions": "/mcp", "stateless": "/stateless"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			u, support := newUser(t), node(t, "langchain.js")
			origin, _ := startPeer(t, sdkServer(t), "-http")
			url, stop := u.proxyBefore(origin, path, "--agent", "support", "--release", "v7")
			program := `import { model, converse } from "./langchain.js";` + langChainRecipe(t, url) +
				"await converse(chat); await adapter.close();"
			agent := exec.CommandContext(peerContext(t), support[0], "--input-type=module", "--eval", program)
			agent.Dir = filepath.Dir(support[1])
			// A developer's own settings must not send these conversations to a tracing service.
			agent.Env = slices.DeleteFunc(os.Environ(), regexp.MustCompile("^LANG(CHAIN|SMITH)_").MatchString)

			// A call of meet ends only while another is in flight.
			if answers, _ := u.finish(0, agent); answers != "met bob, met bob\nmet ann, met ann\n" {
				t.Errorf("answers:\n%s", answers)
			}
			stop()
			got := map[string][]string{}
			for _, c := range u.calls("--agent", "support", "--release", "v7") {
				got[c.Run] = append(got[c.Run], c.facts()+" "+string(c.Arguments))
			}
			want := map[string][]string{
				"chat-ann": slices.Repeat([]string{`meet ok true true {"name":"ann"}`}, 2),
				"chat-bob": slices.Repeat([]string{`meet ok true true {"name":"bob"}`}, 2),
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("calls by run (-want +got):\n%s", diff)
			}
			if runs := u.runs(); len(runs) != 2 {
				t.Errorf("runs %+v, want two", runs)
			}
		})
	}
}
