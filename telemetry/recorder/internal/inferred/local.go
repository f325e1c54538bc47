package inferred

import (
	"encoding/hex"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/statefile"
)

const (
	// tellEvery is how far the other proxies' idea of the last call may lag.
	tellEvery = 5 * time.Second
	// forgetAfter is when the file of a client that makes no calls is deleted.
	forgetAfter = 7 * 24 * time.Hour
)

// Local infers the runs of the process that started this one. All the proxies of that client count its runs, and
// a run's id follows from the client and the count. So they agree with no lock: two that see a long pause at once
// count to the same number, and on the first run they agree even with no disk.
type Local struct {
	dir    string
	client func() string
	disk   statefile.Chore

	mu     sync.Mutex
	known  progress
	told   time.Time // the last call that the file knows of
	asking *Ticket   // the call that waits to learn whether its pause was everyone's
}

// progress is what a client's file holds.
type progress struct {
	Run  int       `json:"run"`
	Last time.Time `json:"last"` // zero before the first call
}

// NewLocal returns the runs of the client that shares its count in dir, if that is not empty. client names the
// client's process for good, and is called once.
func NewLocal(dir string, client func() string) *Local {
	return &Local{dir: dir, client: sync.OnceValue(client)}
}

// Ticket stands for a request's run, which may not be settled yet.
type Ticket struct {
	run      int
	at       time.Time
	answered <-chan struct{} // nil if there was no need to ask the disk
}

// Begin notes a request, and never waits. Only tool calls keep a run going.
func (l *Local) Begin(now time.Time, toolCall bool) *Ticket {
	now = now.Round(0) // the wall clock, which other processes share and which runs on while a laptop sleeps
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.asking != nil:
		return l.asking
	case !toolCall || now.Sub(l.known.Last) <= longestPause:
		if toolCall {
			l.note(now)
		}
		return &Ticket{run: l.known.Run}
	}
	l.asking = &Ticket{at: now}
	l.asking.answered = l.disk.Start(l.sync)
	return l.asking
}

// Run returns the id of a ticket's run, within a task. After a pause it gives the disk a moment to answer.
func (l *Local) Run(ticket *Ticket, task string) string {
	if ticket.answered != nil {
		statefile.Await(ticket.answered, ticket.at.Add(statefile.Patience))
	}
	l.mu.Lock()
	if l.asking == ticket {
		l.settle()
	}
	run := ticket.run
	l.mu.Unlock()
	return runID(l.client(), strconv.Itoa(run), task)
}

// Ended notes the end of a tool call, which is where a pause starts.
func (l *Local) Ended(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asking == nil {
		l.note(now.Round(0))
	}
}

// Close waits for the disk, but not past the deadline.
func (l *Local) Close(deadline time.Time) { l.disk.Finish(deadline) }

func (l *Local) note(now time.Time) {
	if now.After(l.known.Last) {
		l.known.Last = now
	}
	if now.Sub(l.told) > tellEvery {
		l.told = now
		l.disk.Start(l.sync)
	}
}

// settle answers the call that is asking, with what is known by now.
func (l *Local) settle() {
	ticket := l.asking
	if !l.known.Last.IsZero() && ticket.at.Sub(l.known.Last) > longestPause {
		l.known.Run++
	}
	if ticket.at.After(l.known.Last) {
		l.known.Last = ticket.at
	}
	ticket.run, l.asking, l.told = l.known.Run, nil, ticket.at
}

func (l *Local) sync() {
	l.mu.Lock()
	asking := l.asking
	l.mu.Unlock()

	var theirs progress
	client := digest(l.client())
	path := filepath.Join(l.dir, hex.EncodeToString(client[:8])+".json")
	isNew := l.dir != "" && statefile.Read(path, &theirs) != nil

	l.mu.Lock()
	if theirs.Run > l.known.Run || theirs.Run == l.known.Run && theirs.Last.After(l.known.Last) {
		l.known = theirs
	}
	if asking != nil && asking == l.asking {
		l.settle()
	}
	ours := l.known
	l.mu.Unlock()

	if l.dir != "" {
		_ = statefile.Write(path, ours) // the journal, in the same folder, reports a disk that fails
	}
	if isNew && rand.IntN(16) == 0 {
		statefile.Prune(l.dir, forgetAfter)
	}
}
