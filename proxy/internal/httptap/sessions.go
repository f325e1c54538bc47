package httptap

import (
	"container/list"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/proxy/internal/pairing"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// maxIdleSessions are remembered; one more pushes out the longest unused.
	maxIdleSessions = 10_000
	// maxDetached is how long a call waits for its reply once its own exchange has ended.
	maxDetached = time.Hour
)

// sessionKey names a conversation by one of three things: its session id, the endpoint of a legacy stream, or, with
// neither, its client.
type sessionKey struct {
	route              *telemetry.Route
	id, endpoint       string
	client, credential string
}

type session struct {
	*pairing.Conversation
	key   sessionKey
	users int           // open exchanges
	idle  *list.Element // while there are none
	over  string        // why no further reply can come, once that is so
}

// Sessions is the conversations of one HTTP proxy.
type Sessions struct {
	ledger *pairing.Ledger
	taps   sync.Pool

	mu    sync.Mutex
	byKey map[sessionKey]*session
	idle  list.List // longest unused first
}

// NewSessions returns an empty set of conversations.
func NewSessions(ledger *pairing.Ledger) *Sessions {
	s := &Sessions{ledger: ledger, byKey: map[sessionKey]*session{}}
	s.taps.New = func() any { return newTap(s) }
	return s
}

// join returns the conversation of a key, starting it if need be. It is not forgotten before it is left.
func (s *Sessions) join(key sessionKey, peers telemetry.Peers) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.enter(key); known != nil {
		return known
	}
	s.byKey[key] = &session{Conversation: s.ledger.NewConversation(key.route, peers), key: key}
	return s.enter(key)
}

// joinKnown is join, but returns nil for a key that has no conversation.
func (s *Sessions) joinKnown(key sessionKey) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.enter(key)
}

func (s *Sessions) enter(key sessionKey) *session {
	found := s.byKey[key]
	if found == nil {
		return nil
	}
	if found.users++; found.idle != nil {
		s.idle.Remove(found.idle)
		found.idle = nil
	}
	return found
}

// end forgets a conversation that has been joined, and fails the calls that wait in it.
func (s *Sessions) end(ended *session, reason string) {
	s.mu.Lock()
	if ended.over == "" {
		ended.over = reason
		delete(s.byKey, ended.key)
	}
	s.mu.Unlock()
	ended.Abandon(time.Now(), reason)
}

func (s *Sessions) leave(left *session) {
	s.mu.Lock()
	if left.users--; left.users == 0 && left.over == "" {
		left.idle = s.idle.PushBack(left)
	}
	abandoned, reason := left, left.over
	if s.idle.Len() > maxIdleSessions {
		abandoned, reason = s.idle.Remove(s.idle.Front()).(*session), "the client did not come back for the answer"
		delete(s.byKey, abandoned.key)
	}
	s.mu.Unlock()
	if reason != "" {
		abandoned.Abandon(time.Now(), reason)
	}
}

func (s *Sessions) snapshot(onlyOpen bool) []*session {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*session
	for _, one := range s.byKey {
		if one.users > 0 || !onlyOpen {
			found = append(found, one)
		}
	}
	return found
}

// Expect reports whether a client is waiting for a reply on a stream that it listens to.
func (s *Sessions) Expect() bool {
	for _, open := range s.snapshot(true) {
		if open.Expects() {
			return true
		}
	}
	return false
}

// Sweep fails the calls that have waited too long with no exchange of their own.
func (s *Sessions) Sweep() {
	for _, one := range s.snapshot(false) {
		one.Abandon(time.Now().Add(-maxDetached), "no answer came within an hour")
	}
}

// Close fails the calls that still wait.
func (s *Sessions) Close(reason string) {
	for _, one := range s.snapshot(false) {
		one.Abandon(time.Now(), reason)
	}
}
