//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

func rigRequest(id, tool string, size int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":%q,"arguments":{"size":%d}}}`,
		id, tool, size)
}

// rigTools is a server whose results have the size that the call asks for. The tool "wait" answers once released.
type rigTools struct {
	released chan struct{}
	waiting  atomic.Int64
}

func newRigTools() *rigTools { return &rigTools{released: make(chan struct{})} }

func (s *rigTools) serve(request io.Reader) (reply io.Reader, due <-chan struct{}) {
	var message struct {
		ID     string
		Params struct {
			Name      string
			Arguments struct{ Size int }
		}
	}
	text, _ := io.ReadAll(request)
	_ = json.Unmarshal(text, &message) // a killed proxy may leave half a request
	if message.Params.Name == "wait" {
		s.waiting.Add(1)
		due = s.released
	}
	return io.MultiReader(
		strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":{"content":[{"type":"text","text":"`, message.ID)),
		rigRepeat("some text ", message.Params.Arguments.Size), strings.NewReader(`"}]}}`)), due
}

// rigRepeat is as many whole units as fit into size bytes.
func rigRepeat(unit string, size int) io.Reader {
	count := size / len(unit)
	perBlock := max(min(count, 32<<10/len(unit)), 1)
	block := bytes.Repeat([]byte(unit), perBlock)
	parts := []io.Reader{bytes.NewReader(block[:count%perBlock*len(unit)])}
	for range count / perBlock {
		parts = append(parts, bytes.NewReader(block))
	}
	return io.MultiReader(parts...)
}

// rigLine reads one line of any length, without its end.
type rigLine struct {
	from  *bufio.Reader
	ended bool
}

func (l *rigLine) Read(p []byte) (int, error) {
	piece, err := l.next(len(p))
	return copy(p, piece), err
}

// WriteTo saves a copy, which is slow under the race detector.
func (l *rigLine) WriteTo(w io.Writer) (written int64, err error) {
	for !l.ended && err == nil {
		var piece []byte
		if piece, err = l.next(l.from.Size()); err == nil {
			_, err = w.Write(piece)
			written += int64(len(piece))
		}
	}
	return written, err
}

func (l *rigLine) next(most int) (piece []byte, err error) {
	if l.ended {
		return nil, io.EOF
	}
	if _, err := l.from.Peek(1); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	piece, _ = l.from.Peek(min(most, l.from.Buffered()))
	piece, _, l.ended = bytes.Cut(piece, []byte("\n"))
	if _, _ = l.from.Discard(len(piece)); l.ended {
		_, _ = l.from.Discard(1)
	}
	return piece, nil
}

// rigLog is a process's stderr, which can be read while it runs.
type rigLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *rigLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *rigLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// journalFiles lists the files of every writer that match a pattern.
func (u *user) journalFiles(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(u.data, "journal", "*", pattern))
	check(u.t, err)
	return paths
}

// journalShipped reports whether no segment is left. A live writer keeps other files.
func (u *user) journalShipped() bool {
	return len(u.journalFiles("*.open")) == 0 && len(u.journalFiles("*.seg")) == 0
}

// outcomesByID lists the outcomes on record for each request id.
func (u *user) outcomesByID() map[string]string {
	u.t.Helper()
	outcomes := map[string]string{}
	for _, c := range u.calls() {
		outcomes[c.RequestID] = strings.TrimSpace(outcomes[c.RequestID] + " " + c.Outcome)
	}
	return outcomes
}

// recordingGap returns a certificate's count of calls, and of the calls that it knows to be missing. Without a
// suite, no release that a rig records can pass.
func (u *user) recordingGap() (calls, lost int) {
	u.t.Helper()
	c := decodeAll[struct {
		Calls int
		Gaps  struct{ Lost int }
	}](u.t, u.mcpcert(3, "certify", "--format", "json", "--agent", "rig", "--release", "v1"))[0]
	return c.Calls, c.Gaps.Lost
}
