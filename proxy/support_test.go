package proxy

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/mcpcert/mcpcert/telemetry"
)

func TestMain(m *testing.M) {
	if os.Getenv(puppetVariable) != "" {
		bePuppet()
	}
	goleak.VerifyTestMain(m)
}

type exchange struct {
	request *telemetry.Request
	reply   *telemetry.Reply
}

// String is the request's id and tool (or method), and how it ended.
func (e exchange) String() string {
	words := []string{e.request.ID, cmp.Or(e.request.Name, e.request.Method), string(e.reply.Outcome), string(e.reply.Leg),
		e.reply.ErrorType}
	if e.request.FromServer {
		words = append(words, "(from the server)")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// notebook is a recorder that keeps all that it is told.
type notebook struct {
	mu         sync.Mutex
	open       int
	ended      []exchange
	unreadable int
	changed    int
}

func (n *notebook) locked(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

func (n *notebook) Begin(request *telemetry.Request) func(*telemetry.Reply) {
	n.locked(func() { n.open++ })
	return func(reply *telemetry.Reply) {
		n.locked(func() { n.open, n.ended = n.open-1, append(n.ended, exchange{request, reply}) })
	}
}

func (n *notebook) ToolsChanged(*telemetry.Route) { n.locked(func() { n.changed++ }) }
func (n *notebook) Unreadable(*telemetry.Route)   { n.locked(func() { n.unreadable++ }) }

func (n *notebook) exchanges() (all []exchange) {
	n.locked(func() { all = slices.Clone(n.ended) })
	return all
}

// has checks what is on record right now, in order.
func (n *notebook) has(t *testing.T, want ...string) []exchange {
	t.Helper()
	all := n.exchanges()
	var got []string
	for _, e := range all {
		got = append(got, e.String())
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("on record (-want +got):\n%s", diff)
	}
	return all
}

// gets is has, for calls whose end nothing tells the client of.
func (n *notebook) gets(t *testing.T, want ...string) {
	t.Helper()
	n.await(t, func() bool { return len(n.ended) >= len(want) })
	n.has(t, want...)
}

func (n *notebook) await(t *testing.T, condition func() bool) {
	t.Helper()
	eventually(t, func() (holds bool) {
		n.locked(func() { holds = condition() })
		return holds
	})
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened")
		}
	}
}

func call(id any, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, id, tool)
}

func result(id any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"result":{"content":[]}}`, id)
}

func failure(id any, code int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"error":{"code":%d,"message":"no"}}`, id, code)
}

func cancellation(id any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%v}}`, id)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
