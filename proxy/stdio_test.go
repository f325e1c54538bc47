package proxy

import (
	"bytes"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

// puppetVariable makes the test binary a stdio server whose part the test plays, over a socket.
const puppetVariable = "MCPCERT_TEST_PUPPET"

func bePuppet() {
	test := must(net.Dial("tcp", os.Getenv(puppetVariable)))
	go func() { _, _ = io.Copy(test, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, test)
	os.Exit(7)
}

type stdioScene struct {
	notebook
	t       *testing.T
	toProxy io.WriteCloser
	client  io.Reader
	server  net.Conn
	exited  chan int
}

func startStdio(t *testing.T, adjust ...func(*Options)) *stdioScene {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	t.Setenv(puppetVariable, listener.Addr().String())
	stdin, toProxy := io.Pipe()
	client, stdout := io.Pipe()
	s := &stdioScene{t: t, toProxy: toProxy, client: client, exited: make(chan int, 1)}
	proxy := &Stdio{Options: Options{Recorder: s}, Command: os.Args[:1], Stdin: stdin, Stdout: stdout, Stderr: os.Stderr}
	for _, change := range adjust {
		change(&proxy.Options)
	}
	go func() {
		defer close(s.exited)
		s.exited <- must(proxy.Run()).ExitCode()
	}()
	s.server = must(listener.Accept())
	t.Cleanup(func() {
		_, _ = s.server.Close(), toProxy.Close()
		<-s.exited
	})
	return s
}

// pass writes at one end, and checks that the same bytes come out of the other.
func (s *stdioScene) pass(to io.Writer, from io.Reader, pieces ...[]byte) {
	s.t.Helper()
	want := bytes.Join(pieces, nil)
	go func() {
		for _, piece := range pieces {
			_, _ = to.Write(piece)
		}
	}()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(from, got); err != nil || !bytes.Equal(got, want) {
		s.t.Fatalf("sent %.200q, and %.200q came out (%v)", want, got, err)
	}
}

func (s *stdioScene) clientSays(line string) { s.pass(s.toProxy, s.server, []byte(line+"\n")) }
func (s *stdioScene) serverSays(line string) { s.pass(s.server, s.client, []byte(line+"\n")) }

// Each line of a script is the client's (>) or the server's (<).
var scripts = map[string]struct {
	lines      []string
	want       []string
	unreadable int
}{
	"errors of two kinds": {lines: []string{
		">" + call(1, "a"), `<{"id":1,"result":{"content":[{"type":"text","text":"no"}],"isError":true},"jsonrpc":"2.0"}`,
		">" + call(2, "b"), "<" + failure(2, -32602),
	}, want: []string{"1 a tool_error tool_error", "2 b protocol_error -32602"}},
	"ids that look alike": {lines: []string{
		">" + call(0, "zero"), ">" + call(1, "number"), ">" + call(`"1"`, "text"),
		">" + call(1<<53, "large"), ">" + call(1<<53+1, "larger"),
		"<" + result(1<<53+1), "<" + result(`"1"`), "<" + result(0), "<" + result(1<<53), "<" + result("1.0"),
	}, want: []string{"9007199254740993 larger ok", "1 text ok", "0 zero ok", "9007199254740992 large ok", "1 number ok"}},
	"an id with an exponent": {lines: []string{
		">" + call("1e1", "a"), ">" + call("2E1", "b"), "<" + result(10), "<" + result(20),
	}, want: []string{"1e1 a ok", "2E1 b ok"}},
	"the server asks back with the same id": {lines: []string{
		">" + call(1, "a"), `<{"jsonrpc":"2.0","id":1,"method":"roots/list"}`, ">" + failure(1, -32601), "<" + result(1),
	}, want: []string{"1 roots/list protocol_error -32601 (from the server)", "1 a ok"}},
	"a batch": {lines: []string{
		">[" + call(1, "a") + `,{"jsonrpc":"2.0","method":"notifications/progress"},` + call(2, "b") + "]",
		"<[" + result(2) + "," + result(1) + "]",
	}, want: []string{"2 b ok", "1 a ok"}},
	"any valid JSON": {lines: []string{
		`> { "params" : {"arguments":{"name":"x","id":9,"method":"ping"},"n\u0061me":"a"},` +
			` "method":"tools\/call", "id":1 }` + "\r",
		`<{"result":{"structuredContent":{"isError":true,"error":{}},"content":[]},"error":null,"id":1}`,
	}, want: []string{"1 a ok"}},
	"lines that are not JSON": {lines: []string{
		"<Server ready on stdio", "<", `>{"jsonrpc":"2.0",`, ">" + call(1, "a"), "<42", "<" + result(1),
	}, want: []string{"1 a ok"}, unreadable: 3},
	"a reply that breaks off": {lines: []string{
		">" + call(1, "a"), `<{"id":1,"result":{"content":[NaN]}}`,
	}, want: []string{"1 a unknown"}, unreadable: 1},
	"a late result after a cancellation": {lines: []string{
		">" + call(1, "a"), ">" + cancellation(1), "<" + result(1),
	}, want: []string{"1 a cancelled cancelled"}},
	"legs": {lines: []string{
		">" + call(1, "a"), `<{"id":1,"result":{"resultType":"input_required","requestState":"s"}}`,
		">" + call(2, "b"), `<{"id":2,"result":{"task":{"taskId":"t"}}}`,
		`>{"id":3,"method":"tasks/get","params":{"taskId":"t"}}`, `<{"id":3,"result":{"status":"working"}}`,
		`>{"id":4,"method":"tasks/get","params":{"taskId":"t"}}`, `<{"id":4,"result":{"result":{"isError":true}}}`,
		">" + call(5, "c"), "<" + failure(5, -32042),
	}, want: []string{"1 a continued input", "2 b continued task", "3 tasks/get ok", "4 tasks/get tool_error tool_error",
		"5 c continued retry -32042"}},
}

func TestStdioRecordsEachCallBeforeItsReplyIsOut(t *testing.T) {
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			s := startStdio(t)
			for _, line := range script.lines {
				if line[0] == '>' {
					s.clientSays(line[1:])
				} else {
					s.serverSays(line[1:])
				}
			}
			if s.has(t, script.want...); s.unreadable != script.unreadable {
				t.Errorf("%d unreadable lines, want %d", s.unreadable, script.unreadable)
			}
		})
	}
}

func TestStdioKeepsNumbersExactAndLearnsThePeers(t *testing.T) {
	const arguments = `{"a":9007199254740993, "b":1.0,"c":1e400}`
	s := startStdio(t)
	s.clientSays(`{"id":0,"method":"initialize","params":{"clientInfo":{"name":"bot","version":"7"}}}`)
	s.serverSays(`{"id":0,"result":{"protocolVersion":"2025-06-18","serverInfo":{"name":"shop","version":"2"}}}`)
	s.clientSays(`{"id":1,"method":"tools/call","params":{"name":"a","_meta":{"mcpcert/run":"r"},` +
		`"arguments":` + arguments + "}}")
	s.serverSays(`{"method":"notifications/tools/list_changed"}`)
	s.serverSays(result(1))

	request := s.has(t, "0 initialize ok", "1 a ok")[1].request
	peers := telemetry.Peers{
		Client: telemetry.Peer{Name: "bot", Version: "7"}, Server: telemetry.Peer{Name: "shop", Version: "2"},
		Protocol: "2025-06-18",
	}
	if string(request.Arguments.JSON) != arguments || request.Peers != peers || request.Labels.Run != "r" || s.changed != 1 {
		t.Errorf("arguments %s, peers %v, labels %v, %d changes", request.Arguments.JSON, request.Peers, request.Labels, s.changed)
	}
}

func TestStdioCutsOnlyTheRecordOfALongMessage(t *testing.T) {
	long := strings.Repeat("x", 3<<20)
	s := startStdio(t)
	s.clientSays(`{"params":{"arguments":{"text":"` + long + `"},"name":"a"},"method":"tools/call","id":1}`)
	s.serverSays(`{"result":{"content":[{"type":"text","text":"` + long + `"}],"isError":true},"id":1}`)
	got := s.has(t, "1 a tool_error tool_error")[0]
	if kept := got.reply.Result; !kept.Cut || len(kept.JSON) != telemetry.DefaultPayloadLimit || !got.request.Arguments.Cut {
		t.Errorf("kept %d bytes of the result, cut: %t", len(kept.JSON), kept.Cut)
	}
}

func TestStdioFailsTheCallsOfAServerThatExits(t *testing.T) {
	s := startStdio(t)
	s.clientSays(call(1, "a"))
	_ = s.server.Close()
	if rest := must(io.ReadAll(s.client)); len(rest) > 0 {
		t.Errorf("the proxy added %q", rest)
	}
	if status := <-s.exited; status != 7 {
		t.Errorf("exit status %d, want the server's 7", status)
	}
	s.has(t, "1 a transport_error connection_closed")
}

func TestStdioFailsTheCallThatAServerDiesInAnswering(t *testing.T) {
	s := startStdio(t)
	s.clientSays(call(1, "a"))
	s.pass(s.server, s.client, []byte(`{"id":1,"result":{"content":[{"text":"the first half`))
	_ = s.server.Close()
	<-s.exited
	s.has(t, "1 a transport_error connection_closed")
}

func TestStdioRelaysTheCallsPastTheLimitInFlight(t *testing.T) {
	const limit = 10_000
	s := startStdio(t)
	var calls []string
	for id := range limit + 1 {
		calls = append(calls, call(id, "a"))
	}
	s.clientSays(strings.Join(calls, "\n"))
	s.serverSays(result(limit) + "\n" + result(0))
	s.clientSays(call(`"next"`, "b"))
	s.serverSays(result(`"next"`))
	s.has(t, "10000 a unknown", "0 a ok", "next b ok")
}

func drawTraffic(t *rapid.T) []byte {
	likely := []string{call(1, "a"), result(1), cancellation(1), "\n", "\r\n", "\n\n", "[", `{"id":`, "data: ", "id: 1\n"}
	part := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 20), rapid.Map(rapid.SampledFrom(likely),
		func(s string) []byte { return []byte(s) }))
	return bytes.Join(rapid.SliceOfN(part, 1, 12).Draw(t, "parts"), nil)
}

func TestStdioPassesAnyBytesSplitAnywhere(t *testing.T) {
	s := startStdio(t)
	testenv.Property(t, 200, func(t *rapid.T) {
		s.pass(s.toProxy, s.server, testenv.Split(t, drawTraffic(t))...)
		s.pass(s.server, s.client, testenv.Split(t, drawTraffic(t))...)
	})
	_ = s.server.Close()
	if <-s.exited; s.open != 0 {
		t.Errorf("%d calls began and did not end once", s.open)
	}
}

func TestStdioKeepsArgumentsOutOfItsErrors(t *testing.T) {
	_, err := (&Stdio{Command: []string{"no-such-server", "--token", "hunter2"}}).Run()
	if err == nil || !strings.Contains(err.Error(), "no-such-server") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
