package e2e

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

const hugeSize = 100_000_000

func checkPeakMemory(u *user, r *rig) {
	u.t.Helper()
	if peakMegabytes(u, r) >= 100 {
		u.t.Error("that is not under 100 MB")
	}
}

// peakMegabytes waits until the proxy has shipped all, since that takes memory too. It asks /proc, because the
// figure that a parent gets at the exit includes the parent's own.
func peakMegabytes(u *user, r *rig) int {
	u.t.Helper()
	rigAwait(u.t, "the journal is shipped", u.journalShipped)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
	check(u.t, err)
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1]))
	check(u.t, err)
	peak := kibibytes * 1024 / 1_000_000
	u.t.Logf("peak resident memory: %d MB", peak)
	return peak
}

// hugeMessage is a template whose "…" stands for 100 MB of a unit.
type hugeMessage struct{ template, unit string }

func (m hugeMessage) open() io.Reader {
	before, after, huge := strings.Cut(m.template, "…")
	if !huge {
		return strings.NewReader(before)
	}
	return io.MultiReader(strings.NewReader(before), rigRepeat(m.unit, hugeSize), strings.NewReader(after))
}

// hugeSum stands for all the bytes that were written to it.
type hugeSum struct {
	size int
	crc  uint32
}

func (s *hugeSum) Write(p []byte) (int, error) {
	s.size, s.crc = s.size+len(p), crc32.Update(s.crc, crc32.IEEETable, p)
	return len(p), nil
}

func hugeSumOf(message io.Reader) (sum hugeSum) {
	_, _ = io.Copy(&sum, message) // an error shows in the sum
	return sum
}

var hugeExchanges = []struct {
	name           string
	request, reply hugeMessage
	want           string
}{
	{
		"isError after the content",
		hugeMessage{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":{"text":"…"},"name":"put"}}`,
			"a line of some text\\n"},
		hugeMessage{`{"jsonrpc":"2.0","result":{"content":[{"type":"text","text":"…"}],"isError":true},"id":1}`, "text "},
		"tools/call put tool_error, cut",
	},
	{
		"structuredContent",
		hugeMessage{template: `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"rows"}}`},
		hugeMessage{`{"jsonrpc":"2.0","id":2,"result":{"structuredContent":{"rows":[…{}]},"content":[]}}`,
			`{"n":1,"text":"` + strings.Repeat("row ", 50) + `"},`},
		"tools/call rows ok, cut",
	},
	{
		"a tool list",
		hugeMessage{template: `{"jsonrpc":"2.0","id":3,"method":"tools/list"}`},
		hugeMessage{`{"jsonrpc":"2.0","id":3,"result":{"tools":[…{"name":"last"}]}}`,
			`{"name":"t","inputSchema":{"type":"object"},"description":"` + strings.Repeat("does ", 100) + `"},`},
		"tools/list  ok, cut",
	},
	{
		"an id",
		hugeMessage{`{"jsonrpc":"2.0","id":"…","method":"tools/call","params":{"name":"id"}}`, "i"},
		hugeMessage{`{"jsonrpc":"2.0","id":"…","result":{"content":[],"isError":true}}`, "i"},
		"tools/call id tool_error, whole",
	},
	{
		"a key",
		hugeMessage{`{"…":1,"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"key"}}`, "k"},
		hugeMessage{`{"jsonrpc":"2.0","id":5,"result":{"…":1,"isError":true}}`, "k"},
		"tools/call key tool_error, cut",
	},
}

func TestHundredMegabyteMessagesPassInLittleMemory(t *testing.T) {
	for _, transport := range []string{rigStdio, rigJSON, rigSSE} {
		t.Run(transport, func(t *testing.T) {
			u, replies, arrived := newUser(t), make(chan io.Reader, 1), make(chan hugeSum, 1)
			r := startRig(t, u.data, transport, func(request io.Reader) (io.Reader, <-chan struct{}) {
				arrived <- hugeSumOf(request)
				return <-replies, nil
			})
			for _, c := range hugeExchanges {
				replies <- c.reply.open()
				var got hugeSum
				check(t, r.exchange(c.request.open(), &got))
				if want := hugeSumOf(r.framed(c.reply.open())); got != want {
					t.Fatalf("%s: the client got %+v, want %+v", c.name, got, want)
				}
				if got, want := <-arrived, hugeSumOf(c.request.open()); got != want {
					t.Errorf("%s: the server got %+v, want %+v", c.name, got, want)
				}
			}
			checkPeakMemory(u, r)

			recorded := u.calls("--all")
			if len(recorded) != len(hugeExchanges) {
				t.Fatalf("%d requests are on record, want %d", len(recorded), len(hugeExchanges))
			}
			for i, c := range recorded {
				kept := map[bool]string{true: "cut", false: "whole"}[c.Truncated]
				got := fmt.Sprintf("%s %s %s, %s", c.Method, c.Tool, c.Outcome, kept)
				if want := hugeExchanges[i]; got != want.want {
					t.Errorf("%s: on record as %q, want %q", want.name, got, want.want)
				}
			}
		})
	}
}

// A list that is learnt costs more than one that is cut: it is parsed, redacted, kept on disk and shipped.
func TestTheLargestToolListIsLearntInLittleMemory(t *testing.T) {
	const tool = `{"name":"tool%06d","description":%q,"inputSchema":{"type":"object","properties":{"size":{"type":"integer"}}}}`
	var tools []string
	for size := 0; size < telemetry.ToolListLimit-2000; size += len(tools[0]) + 1 {
		tools = append(tools, fmt.Sprintf(tool, len(tools), strings.Repeat("does ", 100)))
	}
	u, replies := newUser(t), make(chan string, 2)
	replies <- `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + strings.Join(tools, ",") + `]}}`
	replies <- `{"jsonrpc":"2.0","id":"2","result":{}}`
	r := startRig(t, u.data, rigJSON, func(request io.Reader) (io.Reader, <-chan struct{}) {
		_, _ = io.Copy(io.Discard, request)
		return strings.NewReader(<-replies), nil
	})
	check(t, r.exchange(strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), io.Discard))
	_, err := r.call("2", "tool000007", 0)
	check(t, err)
	checkPeakMemory(u, r)
	if got, want := u.calls()[0].facts(), "tool000007 ok true true"; got != want {
		t.Errorf("on record as %q, want %q", got, want)
	}
}

// answerAThousandAtOnce holds a thousand calls open, each with its start record, and then answers them all.
func answerAThousandAtOnce(u *user, transport string, result int) *rig {
	const streams = 1000
	tools := newRigTools()
	r := startRig(u.t, u.data, transport, tools.serve)
	failures := make(chan error, streams)
	for n := range streams {
		go func() {
			_, err := r.call(strconv.Itoa(n), "wait", result)
			failures <- err
		}()
	}
	rigAwait(u.t, "every call is open and has a start record", func() bool {
		return tools.waiting.Load() == streams && len(u.journalFiles("*.start")) > streams
	})
	close(tools.released)
	for range streams {
		check(u.t, <-failures)
	}
	return r
}

func checkAThousandOnRecord(u *user, r *rig) {
	r.stop()
	recorded, lost := u.recordingGap()
	if failed := len(u.calls("--failed")); recorded != 1000 || lost != 0 || failed != 0 {
		u.t.Errorf("%d calls are on record, %d as failed, and %d are lost:\n%s", recorded, failed, lost, &r.log)
	}
}

func TestAThousandCallsInFlightTakeLittleMemory(t *testing.T) {
	for _, transport := range []string{rigStdio, rigJSON, rigSSE} {
		t.Run(transport, func(t *testing.T) {
			u := newUser(t)
			r := answerAThousandAtOnce(u, transport, 1000)
			checkPeakMemory(u, r)
			checkAThousandOnRecord(u, r)
		})
	}
}

// 60 MB of records at one instant cost memory, by how the work is scheduled, but no record.
func TestAThousandLargeResultsAtOnceAreAllRecorded(t *testing.T) {
	u := newUser(t)
	r := answerAThousandAtOnce(u, rigSSE, 60_000)
	peakMegabytes(u, r)
	checkAThousandOnRecord(u, r)
}

func TestTheProgramStartsWithoutAGarbageCollection(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), binary, "--version")
	cmd.Env = []string{"GODEBUG=gctrace=1"}
	if printed, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(printed), "gc 1 @") {
		t.Errorf("%v: %s", err, printed)
	}
}
