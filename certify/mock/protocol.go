package mock

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	// modern is the revision with no handshake: each request names it in _meta.
	modern       = "2026-07-28"
	newestLegacy = "2025-11-25"

	metaVersion = "io.modelcontextprotocol/protocolVersion"
	metaServer  = "io.modelcontextprotocol/serverInfo"

	methodInitialize = "initialize"

	// maxMessage is the largest request that is read, in bytes.
	maxMessage = 16 << 20
)

var revisions = []string{modern, newestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// JSON-RPC's error codes, and MCP's.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeHeaderMismatch = -32020
	codeRevision       = -32022
)

type request struct {
	id           json.RawMessage // nil for a notification
	method       string
	params, meta memberList
	revision     string // as its _meta names it
}

// readRequest returns nil for a message that needs no answer.
func readRequest(message json.RawMessage) *request {
	fields := members(message)
	r := &request{id: fields.get("id"), method: fields.text("method"), params: members(fields.get("params"))}
	if r.method != "" && r.id == nil || r.method == "" && (fields.get("result") != nil || fields.get("error") != nil) {
		return nil
	}
	r.meta = members(r.params.get("_meta"))
	r.revision = r.meta.text(metaVersion)
	return r
}

func failure(code int, message string) answer {
	return answer{body: object(member{"code", encode(code)}, member{"message", quote(message)}), isError: true}
}

// envelope makes a reply of one line. Only white space between values can be a line's end.
func envelope(id json.RawMessage, a answer) json.RawMessage {
	if id == nil {
		id = json.RawMessage("null")
	}
	key := "result"
	if a.isError {
		key = "error"
	}
	reply := object(member{"jsonrpc", quote("2.0")}, member{"id", id}, member{key, a.body})
	var line bytes.Buffer
	if bytes.ContainsAny(reply, "\r\n") && json.Compact(&line, reply) == nil {
		return line.Bytes()
	}
	return reply
}

// exchange answers a message or a batch, with respond for each request. It returns nil if no reply is due.
func exchange(message []byte, respond func(*request) answer) json.RawMessage {
	one := func(message json.RawMessage) json.RawMessage {
		if r := readRequest(message); r != nil {
			return envelope(r.id, respond(r))
		}
		return nil
	}
	var batch, replies []json.RawMessage
	switch {
	case !json.Valid(message):
		return envelope(nil, failure(codeParse, "The message is not valid JSON"))
	case json.Unmarshal(message, &batch) != nil || len(batch) == 0:
		return one(message)
	}
	for _, item := range batch {
		if reply := one(item); reply != nil {
			replies = append(replies, reply)
		}
	}
	if replies == nil {
		return nil
	}
	return array(replies)
}

func (s *Server) respond(ctx context.Context, from origin, r *request) answer {
	if r.revision != "" && !slices.Contains(revisions, r.revision) {
		return unsupported(r.revision)
	}
	capabilities := member{"capabilities", json.RawMessage(`{"tools":{}}`)}
	var result memberList
	switch r.method {
	case "":
		return failure(codeInvalidRequest, "The message is no JSON-RPC request")
	case telemetry.MethodToolCall:
		return s.sign(s.callTool(ctx, s.keyOf(from, r.meta), r.params), r.revision == modern)
	case methodInitialize:
		agreed := r.params.text("protocolVersion")
		if agreed == modern || !slices.Contains(revisions, agreed) {
			agreed = newestLegacy
		}
		return answer{body: object(member{"protocolVersion", quote(agreed)}, capabilities, member{"serverInfo", s.info()})}
	case "server/discover":
		// The nearest thing to a new session. It is that of the caller whose labels it bears.
		if key := s.keyOf(from, r.meta); from.session == "" {
			s.callers.Remove(key)
		}
		result = cacheable(member{"supportedVersions", encode(revisions)}, capabilities)
		return s.sign(answer{body: object(result...)}, true)
	case "tools/list":
		if result = (memberList{{"tools", s.tools.list()}}); r.revision == modern {
			result = cacheable(result...)
		}
	case "ping":
	default:
		return failure(codeNoMethod, fmt.Sprintf("Method not found: the mock serves only tools, and not %.100s", r.method))
	}
	return s.sign(answer{body: object(result...)}, r.revision == modern)
}

func unsupported(revision string) answer {
	data := object(member{"supported", encode(revisions)}, member{"requested", quote(revision)})
	refusal := failure(codeRevision, "Unsupported protocol version")
	refusal.body = object(members(refusal.body).with("data", data)...)
	return refusal
}

func cacheable(result ...member) memberList {
	return append(result, member{"ttlMs", encode(0)}, member{"cacheScope", quote("private")})
}

func (s *Server) info() json.RawMessage {
	return object(member{"name", quote(s.tools.name())}, member{"version", quote(telemetry.MockVersion)})
}

// sign adds what the modern revision asks of every result. In any revision it replaces a recorded serverInfo, which
// would pass the mock off as the real server.
func (s *Server) sign(a answer, isModern bool) answer {
	if a.isError || !isModern && !bytes.Contains(a.body, []byte("serverInfo")) {
		return a
	}
	result := members(a.body)
	meta := members(result.get("_meta"))
	switch {
	case isModern:
		result = result.with("resultType", quote("complete"))
	case meta.get(metaServer) == nil:
		return a
	}
	return answer{body: object(result.with("_meta", object(meta.with(metaServer, s.info())...))...)}
}
