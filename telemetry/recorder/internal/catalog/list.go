package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/internal/schema"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Tool is a listed tool.
type Tool struct {
	Hints         telemetry.ToolHints
	Input, Output *schema.Schema // nil if it has none
}

// Redact returns the JSON of a tool as it may be recorded.
type Redact func(tool string) string

// page is one reply's tools. It is read when first needed, and shared by the lists that have it.
type page struct {
	sum  [sha256.Size]byte
	size int
	read func() *contents
}

type contents struct {
	byName map[string]*Tool // nil if the page is no list of tools
	// record is the tools, without secrets, as the items of a JSON array.
	record func() []byte
}

func newPage(text []byte, sum [sha256.Size]byte, redact Redact) *page {
	return &page{sum: sum, size: len(text), read: sync.OnceValue(func() *contents { return readPage(text, redact) })}
}

func readPage(text []byte, redact Redact) *contents {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return &contents{record: func() []byte { return nil }}
	}
	byName := make(map[string]*Tool, len(items))
	var tools []telemetry.Tool
	for _, item := range items {
		if tool := readTool(item); tool.Name != "" {
			tools = append(tools, tool)
			byName[tool.Name] = &Tool{tool.Annotations, usable(tool.InputSchema), usable(tool.OutputSchema)}
		}
	}
	return &contents{byName: byName, record: sync.OnceValue(func() []byte { return encodeTools(tools, redact) })}
}

// usable leaves out a schema that would demand the mark of a secret, which was taken out on its way to the disk.
func usable(source []byte) *schema.Schema {
	for rest := source; ; {
		before, after, marked := bytes.Cut(rest, []byte(telemetry.Redacted))
		if !marked {
			return schema.New(source)
		}
		_, pastString, _ := bytes.Cut(after, []byte(`"`))
		keyEnd := bytes.LastIndex(before, []byte(`":`))
		if inKey := bytes.HasPrefix(pastString, []byte(":")); inKey || keyEnd >= 0 && demandsValue(before[:keyEnd]) {
			return nil
		}
		rest = after
	}
}

func demandsValue(upToKey []byte) bool {
	keyword := string(upToKey[bytes.LastIndexByte(upToKey, '"')+1:])
	return keyword == "const" || keyword == "enum" || keyword == "pattern" || keyword == "required"
}

// readTool keeps what it can: a tool with a hint of the wrong type is listed all the same.
func readTool(item []byte) telemetry.Tool {
	var tool struct {
		telemetry.Tool
		Hints json.RawMessage `json:"annotations"`
	}
	_ = json.Unmarshal(item, &tool)
	_ = json.Unmarshal(tool.Hints, &tool.Annotations)
	return tool.Tool
}

func encodeTools(tools []telemetry.Tool, redact Redact) []byte {
	items := make([][]byte, len(tools))
	for i, tool := range tools {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(tool) // cannot fail on what was decoded
		valid := bytes.ToValidUTF8(bytes.TrimSpace(text.Bytes()), []byte("\uFFFD"))
		items[i] = []byte(redact(string(valid)))
	}
	return bytes.Join(items, []byte(","))
}

// List is a server's tools at one time. It does not change.
type List struct {
	pages   []*page
	size    int
	next    string    // the cursor of the page that it still lacks
	learnt  time.Time // of its first page
	expires time.Time // zero if the server did not say
	changes int       // how often the server had said that its tools changed
	digest  func() [sha256.Size]byte
}

// NewList returns a whole list.
func NewList(tools []telemetry.Tool, redact Redact) *List {
	text, _ := json.Marshal(tools) // cannot fail on what was decoded
	return wholeList(text, redact)
}

func wholeList(text []byte, redact Redact) *List {
	list := &List{pages: []*page{newPage(text, sha256.Sum256(text), redact)}}
	list.digest = digester(list)
	return list
}

func digester(list *List) func() [sha256.Size]byte {
	return sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256(list.Record()) })
}

// Find returns a tool, or nil.
func (l *List) Find(name string) *Tool {
	for _, p := range l.pages {
		if tool := p.read().byName[name]; tool != nil {
			return tool
		}
	}
	return nil
}

func (l *List) whole() bool {
	return l.next == "" && !slices.ContainsFunc(l.pages, func(p *page) bool { return p.read().byName == nil })
}

// Record returns the tools as a JSON array with no secret in it.
func (l *List) Record() json.RawMessage {
	var parts [][]byte
	for _, p := range l.pages {
		if items := p.read().record(); len(items) > 0 {
			parts = append(parts, items)
		}
	}
	return slices.Concat([]byte("["), bytes.Join(parts, []byte(",")), []byte("]"))
}

// Digest is the same for whole lists with the same Record.
func (l *List) Digest() [sha256.Size]byte { return l.digest() }
