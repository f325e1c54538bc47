package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/modeltest"
)

// userSaying plays its lines in order. The line "down" is an error of the model's server.
func userSaying(t *testing.T, api string, lines ...string) (*Trial, *modeltest.Server) {
	t.Helper()
	settings, served := startModel(t, api, func(r modeltest.Request) modeltest.Reply {
		if line := lines[min(r.Number, len(lines))-1]; line != "down" {
			return modeltest.Reply{Text: line}
		}
		return modeltest.Reply{Status: 500}
	})
	client, err := model.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	return &Trial{User: &User{Model: client, Brief: "You are Ann.", MaxTurns: 3}}, served
}

// counting answers with the number of messages that it was posted, and the prompt.
func counting(t *testing.T) Endpoint {
	return endpointOf(t, func(w http.ResponseWriter, r *http.Request) {
		var body posted
		_ = json.NewDecoder(r.Body).Decode(&body)
		fmt.Fprintf(w, `{"answer": "%d %s", "cost": 1}`, len(body.Messages), body.Prompt)
	})
}

func TestAUserTalksToEveryKindOfAgent(t *testing.T) {
	for _, api := range modeltest.APIs {
		own, _ := builtIn(t, api, modeltest.Reply{Text: "Who?\nuser: Bob"}, calling("search"), modeltest.Reply{Text: "Found."})
		for _, c := range []struct {
			agent       Agent
			want, shown string
			cost        float64
		}{
			{own, "Hi / Who?\nuser: Bob / Ann / +search / Found.", "Who?\n  user: Bob\n\nuser: Ann\n\nassistant: Found.", 3},
			{counting(t), "Hi / 1 Hi / Ann / 3 Ann", "user: Ann\n\nassistant: 3 Ann", 2},
			{Command{playing("echo")}, "Hi / |Hi| / Ann / |" + resumeIntro + "user: Hi\n\nassistant: |Hi|\n\nuser: Ann|", "Ann|", 0},
		} {
			trial, served := userSaying(t, api, "Hi", "Ann", stopWord)
			trial.Servers = map[string]Server{"shop": overHTTP(t, newShop())}
			o, err := c.agent.Do(t.Context(), trial)
			if got := verdict(o, err); got != "done: "+c.want || o.Cost == nil != (c.cost == 0) || c.cost > 0 && *o.Cost != c.cost {
				t.Fatalf("%s, %T: got %q", api, c.agent, got)
			}
			if r := served.Requests()[2]; !strings.HasSuffix(r.System, "You are Ann.") || !strings.HasSuffix(r.User, c.shown) ||
				strings.Contains(r.User, "Be brief") {
				t.Errorf("%s, %T: the user was sent %+v", api, c.agent, r)
			}
		}
	}
}

func TestAConversationsEndings(t *testing.T) {
	for want, lines := range map[string][]string{
		"done: a / 1 a / Yes. / 3 Yes.":                  {"a", "Yes. " + stopWord, "down"},
		"done: a / 1 a / b / 3 b / c / 5 c":              {"a", "b", "c", "**" + stopWord + "**"},
		"done: a / 1 a":                                  {"<think>Not " + stopWord + " yet.</think>a", stopWord},
		"failed: the conversation was cut off":           {"again"},
		"void: the simulated user: HTTP 500":             {"a", "down"},
		"void: the simulated user: the model said":       {"a", ""},
		"void: the simulated user: the model ended the ": {stopWord},
	} {
		trial, _ := userSaying(t, "openai", lines...)
		expect(t, verdict(counting(t).Do(t.Context(), trial)), want)
	}
}

func TestASlowUserIsNoFaultOfTheAgent(t *testing.T) {
	ctx, expire := untilExpired(t)
	expire()
	trial, _ := userSaying(t, "openai", "a")
	expect(t, verdict(counting(t).Do(ctx, trial)), "void: the simulated user took most of the trial's time")
}
