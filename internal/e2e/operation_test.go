package e2e

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var announcement = regexp.MustCompile(`msg=(listening|admin) address=(\S+)`)

// startListening starts a command, and returns the addresses that it announces up to that of its main listener.
func (u *user) startListening(args ...string) (addresses map[string]string) {
	cmd := u.command(binary, args...)
	stderr, err := cmd.StderrPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() })
	addresses = map[string]string{}
	var said []string
	for lines := bufio.NewScanner(stderr); addresses["listening"] == ""; said = append(said, lines.Text()) {
		if !lines.Scan() {
			u.t.Fatalf("%v ended: %s", args, said)
		}
		if found := announcement.FindStringSubmatch(lines.Text()); found != nil {
			addresses[found[1]] = found[2]
		}
	}
	go io.Copy(io.Discard, stderr) //nolint:errcheck // it only keeps the pipe empty
	return addresses
}

// exchangeWith posts a body, or gets a page if there is none. headers are names and values in turn.
func exchangeWith(t *testing.T, client *http.Client, url, body string, headers ...string) (status int, answer string) {
	t.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, string(text)
}

const plainCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look"}}`

func answerWithPath(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"path":%q}}`, r.URL.Path)
}

func TestOneTLSListenerServesSeveralServersAndARunSpansThem(t *testing.T) {
	t.Parallel()
	orders := httptest.NewTLSServer(http.HandlerFunc(answerWithPath))
	docs := httptest.NewServer(http.HandlerFunc(answerWithPath))
	defer orders.Close()
	defer docs.Close()
	key, err := x509.MarshalPKCS8PrivateKey(orders.TLS.Certificates[0].PrivateKey)
	check(t, err)
	u := newUser(t)
	block := &pem.Block{Type: "CERTIFICATE", Bytes: orders.Certificate().Raw}
	certificate := u.write("etc/ca.pem", string(pem.EncodeToMemory(block)))
	config := u.write("etc/proxy.yaml", fmt.Sprintf(`servers:
  orders: {url: "%s/v1/mcp", ca: ca.pem, headers: {Authorization: "${NOT_SET}"}}
  docs: {url: "%s/mcp"}
  files: {command: [true]}
`, orders.URL, docs.URL))
	at := u.startListening("proxy", "--listen", "0", "--config", config, "--tls-cert", certificate,
		"--tls-key", u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))

	for _, c := range [][2]string{{"/orders", `"/v1/mcp"`}, {"/docs", `"/mcp"`}, {"/files", "try /docs, /orders"}} {
		_, answer := exchangeWith(t, orders.Client(), "https://"+at["listening"]+c[0], plainCall)
		if !strings.Contains(answer, c[1]) {
			t.Errorf("%s answered %s", c[0], answer)
		}
	}
	calls := u.calls()
	if len(calls) != 2 || calls[0].Server != "orders" || calls[1].Server != "docs" || calls[0].Run != calls[1].Run {
		t.Errorf("on record: %+v", calls)
	}
}

func TestAdminTakesRunObjectsFromWhoeverHasItsToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	proxy := []string{"proxy", "--listen", "0", "--upstream", "http://127.0.0.1:1/mcp"}
	_, said := u.finish(2, u.command(binary, append(proxy, "--admin", "0.0.0.0:0")...))
	if !strings.Contains(said, "needs a token") {
		t.Errorf("off loopback with no token: %s", said)
	}
	at := u.startListening(append(proxy, "--admin", "0", "--admin-token", "s3cret")...)
	const object = `{"run":"%s","agent":"a","release":"1"}` + "\n"
	for _, c := range []struct {
		path, body, token string
		status            int
		answer            string
	}{
		{"/healthz", "", "", 200, "ok"},
		{"/api/runs", fmt.Sprintf(object, "stranger"), "guess", 401, "Bearer"},
		{"/api/runs", fmt.Sprintf(object+"{", "half"), "s3cret", 400, "body:2"},
		{"/api/runs", fmt.Sprintf(object, "whole"), "s3cret", 200, `{"recorded":1}`},
	} {
		status, answer := exchangeWith(t, http.DefaultClient, "http://"+at["admin"]+c.path, c.body,
			"Authorization", "Bearer "+c.token)
		if status != c.status || !strings.Contains(answer, c.answer) {
			t.Errorf("%+v: got %d %s", c, status, answer)
		}
	}
	if runs := u.runs(); len(runs) != 1 || runs[0].Run != "whole" {
		t.Errorf("on record: %+v", runs)
	}
}

func TestOldRunsGoAtTheRetentionThatWasLastGiven(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var objects string
	for name, days := range map[string]int{"fresh": 1, "month": 40, "year": 400, "cited": 500} {
		objects += fmt.Sprintf(`{"run":%q,"agent":"a","release":%[1]q,"outcome":"fail","time":%q}`+"\n",
			name, time.Now().AddDate(0, 0, -days).Format(time.RFC3339))
	}
	u.mcpcert(0, "import", u.write("runs.jsonl", objects))
	u.certify(1, "--release", "cited", "--config", u.write("long.yaml", "retention: 90d\nthresholds: {task_pass_rate: 80%}\n"))
	left := func() (names []string) {
		for _, r := range u.runs() {
			names = append(names, r.Run)
		}
		return names
	}

	u.startListening("proxy", "--listen", "0", "--upstream", "http://127.0.0.1:1/mcp")
	for deadline := time.Now().Add(time.Minute); len(left()) == 4 && time.Now().Before(deadline); {
		time.Sleep(500 * time.Millisecond)
	}
	if diff := cmp.Diff([]string{"cited", "month", "fresh"}, left()); diff != "" {
		t.Errorf("after a proxy with no configuration:\n%s", diff)
	}
	u.mcpcert(0, "prune", "--retention", "30d")
	if diff := cmp.Diff([]string{"cited", "fresh"}, left()); diff != "" {
		t.Errorf("after prune:\n%s", diff)
	}
}

func TestDoctorSaysWhatToFix(t *testing.T) {
	t.Parallel()
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer locked.Close()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.Path+" "+r.Header.Get("X-Tenant"), http.StatusInternalServerError)
	}))
	defer echo.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	u := newUser(t)
	callWithMCPGo(u, u.proxied([]string{binary, "demo", "shop"}), []toolCall{{"get_order", []byte(`{"order_id":"W1000"}`)}})
	u.mcpcert(0, "doctor")

	u.write("mcpcert.yaml", fmt.Sprintf(`suite: lost.yaml
servers:
  shop: {command: [%[1]q, demo, shop]}
  crash: {command: [%[1]q, nonsense]}
  typo: {command: [no-such-program]}
  locked: {url: "%s/mcp?key=hunter2"}
  gone: {url: "%s/mcp?key=hunter2"}
  unset: {url: "${NOT_SET}"}
  echo: {url: "%s/hunter2-path", headers: {X-Tenant: hunter2-header}}
`, binary, locked.URL, gone.URL, echo.URL))
	report := u.mcpcert(1, "doctor")
	for _, want := range []string{
		`✗ suite .*lost.yaml`, `✓ server +shop .*6 tools`, `✗ server +crash: .*unknown command`, `✗ server +typo: .*on PATH`,
		`✗ server +locked: .*credentials`, `✗ server +gone: .*refused.*\n.*mcpcert.yaml:7`, `✗ server +unset: .*NOT_SET`,
		`✗ server +echo: .*500`, `✓ store .*1 release`, `✓ backlog`, `! recording +go-client 1.0: .*own name.*\n.*--agent`,
	} {
		if !regexp.MustCompile(want).MatchString(report) || strings.Contains(report, "hunter2") {
			t.Errorf("want %s, and no secret, in:\n%s", want, report)
		}
	}

	u.write("mcpcert.yaml", "retention: soon\n")
	u.write("data/mcpcert.db", strings.Repeat("not a database", 100))
	report = u.mcpcert(1, "doctor", "--store", "sqlite:data/mcpcert.db")
	if !regexp.MustCompile(`(?s)✗ configuration +mcpcert.yaml:1.*✗ store`).MatchString(report) {
		t.Errorf("with a broken configuration and store:\n%s", report)
	}
}
