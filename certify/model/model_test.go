package model

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/modeltest"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

const secret = "sk-very-secret-0123456789"

func settingsOf(text string) (s Settings, err error) {
	node, err := yamlfile.Parse(strings.NewReader(text), "mcpcert.yaml")
	if err == nil {
		err = node.Decode(&s)
	}
	return s, err
}

func ask(t *testing.T, api, url, more string) (Reply, error) {
	t.Helper()
	settings, err := settingsOf(fmt.Sprintf("{api: %s, url: %q, name: m1, %s}", api, url, more))
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return c.Ask(t.Context(), Request{Instructions: "grade", Data: `{"a":1}`})
}

func always(reply modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	return func(modeltest.Request) modeltest.Reply { return reply }
}

func TestRepliesReadAlikeInBothAPIs(t *testing.T) {
	used := Usage{modeltest.InputTokens, modeltest.OutputTokens}
	for _, api := range modeltest.APIs {
		for _, sent := range []modeltest.Reply{{Text: "fine"}, {Text: "fi", CutOff: true}, {Refused: true}} {
			server := modeltest.Start(t, always(sent))
			got, err := ask(t, api, server.URL, "max_tokens: 25000, key: "+secret)
			if want := (Reply{sent.Text, sent.Refused, sent.CutOff, used}); err != nil || got != want {
				t.Fatalf("%s: got %+v, %v; want %+v", api, got, err, want)
			}
			r := server.Requests()[0]
			key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			if r.Model != "m1" || r.System != "grade" || r.User != `{"a":1}` || r.MaxTokens != 25000 || key != secret {
				t.Errorf("%s was sent %+v", api, r)
			}
		}
	}
}

func TestAmbientCredentialsStayAtHome(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
	} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Token: ambient")
	for _, api := range modeltest.APIs {
		for _, more := range []string{"", "key: own", `key: "${MCPCERT_NO_SUCH_KEY:-}"`} {
			server := modeltest.Start(t, always(modeltest.Reply{Text: "fine"}))
			if _, err := ask(t, api, server.URL, more); err != nil {
				t.Fatal(err)
			}
			if sent := fmt.Sprint(server.Requests()[0].Header); strings.Contains(sent, "ambient") {
				t.Errorf("%s with %q was sent %s", api, more, sent)
			}
		}
		settings, _ := settingsOf("{name: m, api: " + api + "}")
		if e, err := settings.endpoint(); err != nil || e.key != "ambient" || e.url != vendors[api].url {
			t.Errorf("%s with no url: %+v, %v", api, e, err)
		}
	}
}

func TestFailuresAreRetriedOrNotAndHideTheKey(t *testing.T) {
	soon := http.Header{"Retry-After": {"0.001"}}
	elsewhere := modeltest.Start(t, always(modeltest.Reply{Text: "fine"}))
	for _, c := range []struct {
		reply    modeltest.Reply
		requests int
		unusable bool
		says     string
	}{
		{modeltest.Reply{Status: 401, Text: "bad key " + secret[:14] + "***"}, 1, true, "check key"},
		{modeltest.Reply{Status: 403, Text: secret + " may not"}, 1, true, "[REDACTED] may not"},
		{modeltest.Reply{Status: 404, Text: "no model m1"}, 1, true, "no model m1; check name"},
		{modeltest.Reply{Status: 400, Text: "Invalid model name"}, 1, true, "Invalid model"},
		{modeltest.Reply{Status: 400, Text: "too long\x1b[2J"}, 1, false, "too long"},
		{modeltest.Reply{Status: 429, Code: "insufficient_quota", Text: "pay up"}, 1, true, "pay up"},
		{modeltest.Reply{Status: 429, Header: soon}, 3, false, "tried 3 times"},
		{modeltest.Reply{Status: 429, Header: http.Header{"Retry-After": {"3600"}}}, 1, true, "a wait of 1h"},
		{modeltest.Reply{Status: 529, Header: soon, Text: "Overloaded"}, 3, false, "Overloaded"},
		{modeltest.Reply{Status: 502, Header: soon, Raw: "<html>" + secret}, 3, false, "502 Bad Gateway"},
		{modeltest.Reply{Raw: "<html>", Header: http.Header{"Content-Type": {"text/html"}}}, 1, true, "not that of the API"},
		{modeltest.Reply{Raw: "null"}, 1, true, "no message"},
		{modeltest.Reply{Status: 307, Header: http.Header{"Location": {elsewhere.URL + "/messages"}}}, 1, true, "307"},
	} {
		for _, api := range modeltest.APIs {
			server := modeltest.Start(t, always(c.reply))
			_, err := ask(t, api, server.URL, "retries: 2, key: "+secret)
			said, sent := fmt.Sprint(err), len(server.Requests())
			if !strings.Contains(said, c.says) || strings.Contains(said, secret[:10]) || strings.Contains(said, "\x1b") ||
				errors.Is(err, ErrUnusable) != c.unusable || sent != c.requests {
				t.Errorf("%s, %+v: %q after %d requests", api, c, said, sent)
			}
		}
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestStalledRequestIsTriedAgain(t *testing.T) {
	for _, api := range modeltest.APIs {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			server := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
				if r.Number == 1 {
					<-r.Gone
				}
				return modeltest.Reply{Text: "fine"}
			})
			if reply, err := ask(t, api, server.URL, "timeout: 500ms"); err != nil || reply.Text != "fine" {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
}

func TestLimitTakesTheNameThatTheServerWants(t *testing.T) {
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if !r.NewLimit {
			return modeltest.Reply{Status: 400, Text: "Use 'max_completion_tokens' instead."}
		}
		return modeltest.Reply{Raw: `{"choices": [{"message": {"content": "no usage"}}]}`}
	})
	if reply, err := ask(t, "openai", server.URL+"/chat/completions", ""); err != nil || reply.Usage != (Usage{4, 2}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestBadSettingsNameTheLine(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	for text, says := range map[string]string{
		"name: m\napi: gemini":                            `:2: "api" must be openai or anthropic`,
		"api: openai":                                     ":1: model needs a name",
		"name: m\ncontext: 4096":                          "more than its max_tokens",
		"name: m\nretries: -1":                            `:2: "retries" must be 0 or more`,
		"name: m":                                         "set OPENAI_API_KEY",
		"name: m\nkey: ${MCPCERT_NO_SUCH_KEY}":            "MCPCERT_NO_SUCH_KEY",
		"name: m\nurl: localhost:8080":                    ":2: the model's url must start with http",
		"name: m\nurl: http://u:" + secret + "@localhost": "no user, password or query",
	} {
		settings, err := settingsOf(text)
		if err == nil {
			_, err = New(settings)
		}
		if said := fmt.Sprint(err); !strings.Contains(said, says) || strings.Contains(said, secret) {
			t.Errorf("%q: %v, want %q", text, err, says)
		}
	}
}
