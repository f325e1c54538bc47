package grafana

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/stacktest"
)

// hostile would end a string in SQL or PromQL, under any of Grafana's quoting formats.
const hostile = `it's "odd", \') OR 1=1 --\`

// fate is what the test's server does with a call.
type fate string

const (
	fine       fate = "fine"
	refused    fate = "refused"
	notFound   fate = "not found" // an expected error
	invented   fate = "invented"  // the tool is not listed
	malformed  fate = "malformed" // the arguments do not fit
	twoLegs    fate = "two legs"  // the server needs input, and then answers
	unreadable fate = "unreadable"
)

var messages = map[fate]string{refused: "not allowed", notFound: "order not found", malformed: "bad arguments"}

// call is a whole tool call. It takes at least wait, and no longer than the client measured.
type call struct {
	agent, release, run, server, tool string
	fate                              fate
	wait, measured                    time.Duration
}

func (c call) failed() bool   { return c.fate == refused || c.fate == invented || c.fate == malformed }
func (c call) finished() bool { return c.fate != unreadable }

func (c call) listed() string {
	if c.fate == invented {
		return "(unlisted)"
	}
	return c.tool
}

// ending is the outcome and the error of a failed call.
func (c call) ending() (outcome, message string) {
	if c.fate == invented {
		return "protocol_error", "no such tool"
	}
	return "tool_error", messages[c.fate]
}

func script(round string) (calls []call) {
	run := func(agent, release, name string) func(server, tool string, ms time.Duration, fates ...fate) {
		return func(server, tool string, ms time.Duration, fates ...fate) {
			for _, f := range fates {
				calls = append(calls, call{agent, release, round + name, server, tool, f, ms * time.Millisecond, 0})
			}
		}
	}
	add := run("support", "v1", "good")
	add("orders", "find", 0, fine, fine, fine, notFound, twoLegs, unreadable)
	add("billing", "refund", 25, fine, fine)
	add = run("support", "v1", "slip")
	add("orders", "find", 0, fine, refused)
	add = run("research", "r9", "slow")
	add("billing", "refund", 220, fine)
	add("billing", "find", 0, fine, malformed)
	add = run("support", "v2", "lost")
	add("orders", "track", 0, invented, invented, invented)
	add("orders", "find", 0, fine, notFound, notFound)
	add = run("support", "v2", hostile)
	add("orders", "find", 0, twoLegs)
	add("orders", hostile, 55, fine, refused, malformed)
	return calls
}

type params struct {
	Name      string `json:"name,omitempty"`
	Arguments struct {
		Fate fate          `json:"fate"`
		Wait time.Duration `json:"wait"`
		Pad  string        `json:"pad,omitempty"`
	} `json:"arguments,omitzero"`
	State string            `json:"requestState,omitempty"`
	Meta  map[string]string `json:"_meta"`
}

// serve is an MCP server that does as each call's arguments say.
func serve(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Method string
		Params params
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	asked := request.Params.Arguments
	time.Sleep(asked.Wait)
	answer := `"result":{"content":[{"type":"text","text":"done"}]}`
	switch {
	case request.Method == "tools/list":
		const schema = `"inputSchema":{"type":"object","properties":{"fate":{"not":{"const":"malformed"}}}}`
		answer = fmt.Sprintf(`"result":{"tools":[{"name":"find",%s},{"name":"refund",%[1]s},{"name":%q,%[1]s}]}`, schema, hostile)
	case asked.Fate == invented:
		answer = `"error":{"code":-32602,"message":"no such tool"}`
	case asked.Fate == twoLegs && request.Params.State == "":
		answer = `"result":{"resultType":"input_required","requestState":"s"}`
	case asked.Fate == unreadable:
		answer = `"result":{"content":nonsense}`
	case asked.Fate != fine && asked.Fate != twoLegs:
		answer = fmt.Sprintf(`"result":{"isError":true,"content":[{"type":"text","text":%q}]}`, messages[asked.Fate])
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,%s}`, answer)
}

func post(t *testing.T, url, method string, p params) {
	t.Helper()
	encoded, err := json.Marshal(p)
	stacktest.Check(t, err)
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, encoded)
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	stacktest.Check(t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	stacktest.Check(t, err)
}

// play sends calls through a proxy, with so many bytes added to their arguments.
func play(t *testing.T, proxy string, calls []call, padding int) []call {
	t.Helper()
	for _, server := range []string{"orders", "billing"} {
		post(t, "http://"+proxy+"/"+server, "tools/list", params{})
	}
	for i, c := range calls {
		p := params{Name: c.tool, Meta: map[string]string{
			"mcpcert/agent": c.agent, "mcpcert/release": c.release, "mcpcert/run": c.run, "mcpcert/task": "look-up",
		}}
		p.Arguments.Fate, p.Arguments.Wait, p.Arguments.Pad = c.fate, c.wait, strings.Repeat("x ", padding/2)
		start := time.Now()
		post(t, "http://"+proxy+"/"+c.server, "tools/call", p)
		if p.State = "s"; c.fate == twoLegs {
			post(t, "http://"+proxy+"/"+c.server, "tools/call", p)
		}
		calls[i].measured = time.Since(start)
	}
	return calls
}
