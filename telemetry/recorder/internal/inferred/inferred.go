// Package inferred makes runs of the calls that name none: one client's calls with no long pause.
package inferred

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// longestPause between two calls of one run.
	longestPause = 5 * time.Minute
	// longestRemoteRun ends the run of an HTTP client, which may serve many people and never pause.
	longestRemoteRun = 10 * time.Minute
	maxRemoteClients = 10_000
)

func digest(parts ...string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.Join(parts, "\x00")))
}

func runID(parts ...string) string {
	sum := digest(parts...)
	return "auto-" + hex.EncodeToString(sum[:8])
}

// Remote infers the runs of HTTP clients. The zero value is ready to use, and its methods may be called at once.
type Remote struct {
	mu      sync.Mutex
	clients *simplelru.LRU[[sha256.Size]byte, *RemoteRun]
}

// RemoteRun is one run of an HTTP client.
type RemoteRun struct {
	ID          string
	first, last time.Time // of its tool calls; zero while it has none
}

// Run returns the run of a request from the client that parts tell from others. Only tool calls keep a run going.
func (r *Remote) Run(now time.Time, toolCall bool, parts ...string) *RemoteRun {
	client := digest(parts...)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients == nil {
		r.clients, _ = simplelru.NewLRU[[sha256.Size]byte, *RemoteRun](maxRemoteClients, nil)
	}
	run, ok := r.clients.Get(client)
	if !ok || !run.first.IsZero() && (now.Sub(run.last) > longestPause || now.Sub(run.first) > longestRemoteRun) {
		run = &RemoteRun{ID: runID(rand.Text())}
		r.clients.Add(client, run)
	}
	if toolCall && run.first.IsZero() {
		run.first = now
	}
	if toolCall && now.After(run.last) {
		run.last = now
	}
	return run
}

// Ended notes the end of one of the run's tool calls, which is where a pause starts.
func (r *Remote) Ended(run *RemoteRun, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.After(run.last) {
		run.last = now
	}
}
