// Package catalog remembers the tools that a server lists: in memory for each credential, and on disk for the
// clients that never ask again.
package catalog

import (
	"crypto/sha256"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/statefile"
)

// Limits on what is remembered of one server.
const (
	maxCredentials = 256
	maxPages       = 1000 // of one list
	maxBytes       = 2 * telemetry.ToolListLimit
)

// borrowedLife is how long a list that states no life of its own is fresh for those who did not ask for it.
const borrowedLife = 24 * time.Hour

// Catalog is one server's tool lists. Its methods may be called at once.
type Catalog struct {
	path   string
	redact Redact
	log    *slog.Logger

	loaded <-chan struct{}
	loadBy time.Time
	disk   statefile.Chore
	saved  *saved // what the file holds; only the chore touches it

	mu      sync.Mutex
	name    string
	changes int
	own     *simplelru.LRU[string, *List] // by credential; may be partial
	latest  *List                         // the last one that had all its pages, whoever asked, or the disk's
}

// Open starts to read the catalog kept at path, and returns at once. With no path, nothing is kept.
func Open(path string, redact Redact, log *slog.Logger) *Catalog {
	c := &Catalog{path: path, redact: redact, log: log, loadBy: time.Now().Add(statefile.Patience)}
	c.own, _ = simplelru.NewLRU[string, *List](maxCredentials, nil)
	c.loaded = c.disk.Start(c.sync)
	return c
}

// Close waits for the disk, but not past the deadline.
func (c *Catalog) Close(deadline time.Time) { c.disk.Finish(deadline) }

// Name returns the name that the server last gave itself, after taking this one if it is not empty.
func (c *Catalog) Name(given string) string {
	if given == "" {
		c.AwaitDisk()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if given != "" && given != c.name {
		c.name = given
		c.disk.Start(c.sync)
	}
	return c.name
}

// Changed makes every list stale.
func (c *Catalog) Changed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes++
	c.disk.Start(c.sync)
}

// Learn takes the reply to a tools/list request.
func (c *Catalog) Learn(request *telemetry.Request, reply *telemetry.Reply) {
	text := reply.Tools.JSON
	if len(text) == 0 || reply.Tools.Cut {
		c.Changed() // whatever it lists now, it is not what is known
		return
	}
	sum := sha256.Sum256(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	list := &List{learnt: reply.Time, changes: c.changes}
	if request.Cursor != "" {
		before, ok := c.own.Get(request.Credential)
		if !ok || before.next != request.Cursor || len(before.pages) == maxPages ||
			before.size+len(text) > telemetry.ToolListLimit {
			return
		}
		list.pages, list.size = slices.Clip(before.pages), before.size
		list.learnt, list.expires, list.changes = before.learnt, before.expires, before.changes
	}
	list.pages, list.size, list.next = append(list.pages, c.page(text, sum)), list.size+len(text), reply.NextCursor
	if end := reply.Time.Add(reply.TTL); reply.TTL > 0 && (list.expires.IsZero() || end.Before(list.expires)) {
		list.expires = end
	}
	c.keep(request.Credential, list)
}

// page reuses a page that is known, with its compiled schemas: some clients list the tools before every call.
func (c *Catalog) page(text []byte, sum [sha256.Size]byte) *page {
	for _, list := range append(c.own.Values(), c.latest) {
		if list == nil {
			continue
		}
		if i := slices.IndexFunc(list.pages, func(p *page) bool { return p.sum == sum }); i >= 0 {
			return list.pages[i]
		}
	}
	return newPage(text, sum, c.redact)
}

func (c *Catalog) keep(credential string, list *List) {
	if list.next == "" {
		if c.latest != nil && slices.Equal(c.latest.pages, list.pages) {
			list.digest = c.latest.digest // worked out once for equal lists
		} else {
			list.digest = digester(list)
		}
		c.latest = list
		c.disk.Start(c.sync)
	}
	c.own.Add(credential, list)
	for c.bytesHeld() > maxBytes {
		c.own.RemoveOldest()
	}
}

func (c *Catalog) bytesHeld() (total int) {
	counted := map[*page]bool{}
	for _, list := range c.own.Values() {
		for _, p := range list.pages {
			if !counted[p] {
				counted[p], total = true, total+p.size
			}
		}
	}
	return total
}

// View is the lists that bear on one caller at one time.
type View struct {
	own, borrowed           *List
	ownFresh, borrowedFresh bool
}

// View returns the lists for a credential as they are now. It does not wait for the disk.
func (c *Catalog) View(credential string, now time.Time) View {
	c.mu.Lock()
	defer c.mu.Unlock()
	current := func(l *List) bool {
		return l != nil && l.changes == c.changes && (l.expires.IsZero() || now.Before(l.expires))
	}
	own, _ := c.own.Get(credential)
	view := View{own: own, ownFresh: current(own)}
	if other := c.latest; other != own {
		view.borrowed = other
		view.borrowedFresh = current(other) && (!other.expires.IsZero() || now.Sub(other.learnt) < borrowedLife)
	}
	return view
}

// AwaitDisk gives the disk a moment, once, to show the list that it holds.
func (c *Catalog) AwaitDisk() { statefile.Await(c.loaded, c.loadBy) }
