//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// Each secret holds "hush", and says where it was put.
const (
	secretRequest = `{"jsonrpc":"2.0","id":"1","method":"tools/call","params":{"name":"login","arguments":` +
		`{"account":{"apiKey":"hush-nested-1"},"max_tokens":512,"next_page_token":"page-2-of-9"}}}`
	secretResult = `{"jsonrpc":"2.0","id":"1","result":{"content":[{"type":"text","text":` +
		`"{\"access_token\":\"hush-result-2\",\"user\":\"ann\"}"}]}}`
	// The error repeats the secrets that the transport and the proxy's own start brought, with no key.
	secretError = `{"jsonrpc":"2.0","id":"1","error":{"code":-32000,"message":` +
		`"none of %s, hush-nested-1 or hush-variable-3 will do for https://ann:hush-error-4@db.example/?token=hush-error-5"}}`
)

// eachFile visits the files and folders of the data folder. A folder has no content.
func (u *user) eachFile(visit func(path string, mode fs.FileMode, content []byte)) {
	u.t.Helper()
	check(u.t, filepath.WalkDir(u.data, func(path string, entry fs.DirEntry, _ error) error {
		// A proxy that runs may have shipped the file since.
		if info, err := entry.Info(); err == nil {
			content, _ := os.ReadFile(path)
			visit(path, info.Mode(), content)
		}
		return nil
	}))
}

// wantOnDisk checks that the data folder holds a text that it may, so that it is known to be readable, and no text
// that it may not.
func (u *user) wantOnDisk(kept string, gone *regexp.Regexp) {
	u.t.Helper()
	found := false
	u.eachFile(func(path string, _ fs.FileMode, content []byte) {
		found = found || bytes.Contains(content, []byte(kept))
		if leak := gone.Find(content); leak != nil {
			u.t.Errorf("%s holds %s", path, leak)
		}
	})
	if !found {
		u.t.Errorf("no file holds %s", kept)
	}
}

// scriptedStdio starts a proxy whose server answers each request with the next reply. It returns what the server got:
// its arguments and its variable, and then the requests.
func scriptedStdio(u *user, r *rig, replies []string) (received func() string) {
	got := filepath.Join(u.home, "received")
	script := u.write("server.sh", `echo "$* $SHOP_API_KEY" >`+got+`
		while read -r request; do printf '%s\n' "$request" >>`+got+`; read -r reply <&3; printf '%s\n' "$reply"; done 3<`+
		u.write("replies", strings.Join(replies, "\n")+"\n"))
	r.startStdio("sh", script, "--token", "hush-argv-6", "--api-key=hush-argv-7")
	return func() string {
		text, err := os.ReadFile(got)
		check(u.t, err)
		return string(text)
	}
}

type withSecretHeaders struct{}

func (withSecretHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer hush-header-6")
	request.Header.Set("Cookie", "sid=hush-cookie-7")
	request.Header.Set("Mcp-Session-Id", "hush-session-8")
	request.Close = true
	return http.DefaultTransport.RoundTrip(request)
}

// scriptedHTTP is scriptedStdio over HTTP. The server gets a query and headers with each request.
func scriptedHTTP(u *user, r *rig, replies []string) (received func() string, upstream *httptest.Server) {
	var got rigLog
	upstream = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		w.Header().Set("Content-Type", "application/json")
		reply := replies[strings.Count(got.String(), "\n")]
		header := request.Header.Get
		fmt.Fprintln(&got, request.URL.Query(), header("Authorization"), header("Cookie"), header("Mcp-Session-Id"), string(body))
		fmt.Fprint(w, reply)
	}))
	u.t.Cleanup(upstream.Close)
	r.start("--listen", "127.0.0.1:0", "--upstream", upstream.URL+"/mcp?key=hush-upstream-9")
	r.url = "http://" + r.awaitLog(`listening.*(127\.0\.0\.1:\d+)\b`)[1] + "/mcp?token=hush-query-10"
	r.client = &http.Client{Transport: withSecretHeaders{}, Timeout: rigPatience}
	return got.String, upstream
}

func (r *rig) wantReplies(request string, replies ...string) {
	r.t.Helper()
	for _, want := range replies {
		var got strings.Builder
		if rigMust(r.t, r.exchange(strings.NewReader(request), &got)); got.String() != want {
			r.t.Errorf("the client got %s\nwant %s", &got, want)
		}
	}
}

func TestSecretsPassUnchangedAndAreInNoFileLogOrReport(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "hush-variable-3")
	t.Setenv("MCPCERT_LOG_LEVEL", "debug")
	for _, capture := range []string{"redacted", "anonymous", "none"} {
		t.Setenv("MCPCERT_CAPTURE", capture)
		t.Run(capture+" over stdio", func(t *testing.T) {
			u := newUser(t)
			r := newRig(t, u.data, rigStdio)
			replies := []string{secretResult, fmt.Sprintf(secretError, "hush-argv-6, hush-argv-7")}
			received := scriptedStdio(u, r, replies)
			r.wantReplies(secretRequest, replies...)
			want := "--token hush-argv-6 --api-key=hush-argv-7 hush-variable-3\n" + strings.Repeat(secretRequest+"\n", 2)
			if diff := cmp.Diff(want, received()); diff != "" {
				t.Errorf("the server got (-want +got):\n%s", diff)
			}
			u.wantNoSecret(r, capture)
		})
		t.Run(capture+" over HTTP", func(t *testing.T) {
			u := newUser(t)
			r := newRig(t, u.data, rigJSON)
			const repeated = "hush-header-6, hush-cookie-7, hush-session-8, hush-upstream-9"
			replies := []string{secretResult, fmt.Sprintf(secretError, repeated)}
			received, upstream := scriptedHTTP(u, r, replies)
			r.wantReplies(secretRequest, replies...)
			want := "map[key:[hush-upstream-9] token:[hush-query-10]] Bearer hush-header-6 sid=hush-cookie-7 hush-session-8 "
			if diff := cmp.Diff(strings.Repeat(want+secretRequest+"\n", 2), received()); diff != "" {
				t.Errorf("the server got (-want +got):\n%s", diff)
			}
			upstream.Close() // so that the proxy has an error of its own to record and log
			check(t, r.exchange(strings.NewReader(secretRequest), io.Discard))
			u.wantNoSecret(r, capture)
		})
	}
}

func (u *user) wantNoSecret(r *rig, capture string) {
	u.t.Helper()
	secret := regexp.MustCompile(`hush[-\w]*`)
	u.eachFile(func(path string, _ fs.FileMode, content []byte) { // the journal, before it is shipped
		if leak := secret.Find(content); leak != nil {
			u.t.Errorf("%s holds %s", path, leak)
		}
	})
	r.stop()
	printed := r.log.String()
	for _, format := range []string{"text", "json"} {
		printed += u.mcpcert(0, "calls", "--all", "--format", format) + u.mcpcert(0, "runs", "--format", format) +
			u.mcpcert(0, "show", u.runs()[0].Run, "--full", "--format", format) + u.mcpcert(1, "certify", "--format", format)
	}
	if leaks := secret.FindAllString(printed, -1); leaks != nil {
		u.t.Errorf("%v in a log or a report:\n%s", leaks, printed)
	}
	const harmless = `"max_tokens":512,"next_page_token":"page-2-of-9"`
	if strings.Contains(printed, harmless) != (capture != "none") {
		u.t.Errorf("with capture %s, the reports are:\n%s", capture, printed)
	}
	u.wantOnDisk("will do for", secret)
}

func TestEveryFileAndFolderIsPrivateWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	t.Setenv("MCPCERT_CAPTURE", "anonymous")
	u, seen := newUser(t), ""
	made := filepath.Join(u.home, "state")
	data := filepath.Join(made, "of", "mcpcert")
	inspect := func() {
		(&user{t: t, data: made}).eachFile(func(path string, mode fs.FileMode, _ []byte) {
			if seen += path + "\n"; mode.Perm()&0o077 != 0 {
				t.Fatalf("%s has the mode %v", path, mode)
			}
		})
	}
	u.data = data
	r := newRig(t, data, rigStdio)
	const tools = `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"login","inputSchema":{}}]}}`
	scriptedStdio(u, r, []string{tools, secretResult})
	r.wantReplies(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, tools)
	r.wantReplies(secretRequest, secretResult)
	rigAwait(t, "the proxy has made each kind of file", func() bool {
		inspect()
		for _, kind := range []string{"/journal/", "/lock", "/tools/", "/clients/", ".db-wal", "anonymous.key\n"} {
			if !strings.Contains(seen, kind) {
				return false
			}
		}
		return true
	})
	r.kill() // leaves its journal behind
	inspect()
	runs := u.write("runs.jsonl", `{"run": "r", "agent": "a", "release": "1"}`)
	u.mcpcert(0, "import", runs)
	u.mcpcert(0, "annotate", runs, "--store", "sqlite:"+filepath.Join(made, "elsewhere", "calls.db"))
	u.mcpcert(3, "certify", "--agent", "rig")
	u.mcpcert(0, "demo", "--data", filepath.Join(made, "demo"))
	inspect()
}

const (
	personalRequest = `{"jsonrpc":"2.0","id":"1","method":"tools/call","params":` +
		`{"name":"find","arguments":{"email":"zed@example.com"}}}`
	personalResult = `{"jsonrpc":"2.0","id":"1","result":{"content":[{"type":"text","text":"{\"card\":4111111111111111}"}]}}`
)

var personalValue = regexp.MustCompile(`zed@|4111111111111111`)

func TestEightProxiesThatStartAtOnceMakeOneKey(t *testing.T) {
	t.Setenv("MCPCERT_CAPTURE", "anonymous")
	u := newUser(t)
	var rigs []*rig
	for range 8 {
		rigs = append(rigs, newRig(t, u.data, rigStdio))
		scriptedStdio(newUser(t), rigs[len(rigs)-1], []string{personalResult})
	}
	for _, r := range rigs {
		r.wantReplies(personalRequest, personalResult)
		r.stop()
	}
	arguments := map[string]int{}
	for _, c := range u.calls() {
		arguments[string(c.Arguments)]++
	}
	for text, count := range arguments {
		if count != len(rigs) || !strings.Contains(text, "[EMAIL:") {
			t.Errorf("the arguments on record are %v", arguments)
		}
	}
	u.wantOnDisk("[CARD:", personalValue)
}

func TestWithNoKeyCallsGoThroughAndNothingPersonalIsWritten(t *testing.T) {
	t.Setenv("MCPCERT_CAPTURE", "anonymous")
	u := newUser(t)
	check(t, os.MkdirAll(filepath.Join(u.data, "anonymous.key"), 0o700)) // can be neither read nor made
	r := newRig(t, u.data, rigStdio)
	scriptedStdio(u, r, []string{personalResult})
	r.wantReplies(personalRequest, personalResult)
	r.awaitLog("until there is a key")
	r.stop()
	if calls := u.calls(); len(calls) != 1 || string(calls[0].Arguments) != `{"email":"[REDACTED]"}` {
		t.Errorf("on record: %+v", calls)
	}
	u.wantOnDisk("[REDACTED]", personalValue)
}

// grade is all of a run's grade but for the wording and the types of its faults.
type grade struct {
	Run                         string
	Passed, Recovered, Progress json.RawMessage
	Selection                   json.RawMessage `json:"selection_right"`
	Faults                      []gradeFault
}

type gradeFault struct{ Call, Source json.RawMessage }

// Where a value came from cannot be traced through a token. That grades nothing, but heuristics and the figures of
// planning rest on it.
var withoutFlow = cmp.Options{
	cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return name == "dependency_order" || name == "parallel_rate" }),
	cmpopts.IgnoreSliceElements(func(f gradeFault) bool { return string(f.Source) == `"heuristic"` }),
}

func TestPublicRunsGetTheSameGradesWhenAnonymous(t *testing.T) {
	t.Parallel()
	address := regexp.MustCompile(`@(example\.com|mail\.example)`)
	for agent, releases := range map[string][]string{
		"airline": {"gpt-4o"}, "retail": {"gemini-3-flash", "gpt-5-mini", "gpt-5-nano"},
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			shared := func(name string) string { return testenv.Shared(t, "data/"+agent+"/"+name) }
			record := func(capture string) (u *user, grades []grade, certificates []certificate) {
				u = newUser(t)
				for _, release := range releases {
					u.mcpcert(0, "import", "--capture", capture, "--tools", shared("tools.json"), shared(release+".jsonl"))
					certificates = append(certificates, u.certify(1, "--release", release, "--suite", shared("suite.json")))
				}
				return u, decodeAll[grade](t, u.mcpcert(0, "runs", "--format", "json", "--suite", shared("suite.json"))), certificates
			}
			plain, wantGrades, wantCertificates := record("redacted")
			hidden, grades, certificates := record("anonymous")
			diff := cmp.Diff(wantGrades, grades, withoutFlow) + cmp.Diff(wantCertificates, certificates, withoutFlow)
			if diff != "" || len(grades) < 200 {
				t.Errorf("%d runs (-redacted +anonymous):\n%s", len(grades), diff)
			}
			plain.wantOnDisk("@example.com", regexp.MustCompile(`\[EMAIL:`))
			hidden.wantOnDisk("[EMAIL:", address)
		})
	}
}
