package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"github.com/mcpcert/mcpcert/telemetry/recorder/internal/statefile"
)

// file is a catalog on disk: the last whole list, whoever asked for it.
type file struct {
	Name    string          `json:"name,omitempty"`
	Learnt  time.Time       `json:"learnt,omitzero"`
	Expires time.Time       `json:"expires,omitzero"`
	Stale   bool            `json:"stale,omitempty"`
	Tools   json.RawMessage `json:"tools,omitempty"`
}

// saved is what tells whether the file needs to be written again.
type saved struct {
	name   string
	stale  bool
	digest [sha256.Size]byte
	learnt int64 // to the minute, so that a client that lists before every call does not keep the disk busy
}

func (c *Catalog) sync() {
	if c.path == "" {
		return
	}
	if c.saved == nil {
		c.load()
		return
	}
	if c.View("", time.Now()) == (View{}) {
		c.load() // another proxy may have saved a list since, which a name alone must not replace
	}
	c.mu.Lock()
	content, list := file{Name: c.name}, c.latest
	content.Stale = list != nil && list.changes != c.changes
	c.mu.Unlock()
	if list != nil && !list.whole() {
		list = nil
	}
	digest := sha256.Sum256(nil)
	if list != nil {
		content.Learnt, content.Expires, digest = list.learnt, list.expires, list.Digest()
	}
	state := content.state(digest)
	if *state == *c.saved {
		return
	}
	if list != nil {
		content.Tools = list.Record()
	}
	if err := statefile.Write(c.path, content); err != nil {
		c.log.Warn("cannot keep the server's tool list; later proxies will have to see it listed", "error", err)
	}
	c.saved = state
}

func (f file) state(digest [sha256.Size]byte) *saved {
	return &saved{name: f.Name, stale: f.Stale, digest: digest, learnt: f.Learnt.Truncate(time.Minute).Unix()}
}

func (c *Catalog) load() {
	var content file
	if err := statefile.Read(c.path, &content); err != nil {
		content = file{}
		if !errors.Is(err, fs.ErrNotExist) {
			c.log.Warn("cannot read the server's tool list; it is unknown until it is listed", "file", c.path, "error", err)
		}
	}
	var list *List
	if len(content.Tools) > 0 {
		list = wholeList(content.Tools, c.redact)
		list.learnt, list.expires = content.Learnt, content.Expires
		if content.Stale {
			list.changes = -1
		}
	}
	c.saved = content.state(sha256.Sum256(content.Tools))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.name == "" {
		c.name = content.Name
	}
	if c.latest == nil {
		c.latest = list
	}
}
