// Package mock serves recorded tools and results as an MCP server. It speaks JSON-RPC itself, since the SDKs round
// large integers and drop what they do not know.
package mock

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Bounds on what is held in memory. What falls out is read again; a caller that does starts again.
const (
	maxCallers  = 1024
	maxTasks    = 64
	maxSearches = 1024
)

// Options say what to serve.
type Options struct {
	// Filter picks the recorded runs.
	Filter telemetry.Filter
	// Caller has the labels of a caller that sends none.
	Caller telemetry.Labels
	// Grader tells the tools that change state, and has the keys of anonymous runs.
	Grader grade.Grader
	// Log gets each gap in the mirror. Nil means slog.Default.
	Log *slog.Logger
}

// Server answers from a store, which it reads as calls come. Its methods may be called at once.
type Server struct {
	store   telemetry.Store
	options Options
	tools   *toolset

	callers  *lru.Cache[callerKey, *caller]
	tasks    *lru.Cache[string, []*tape]
	searches *lru.Cache[searchKey, *search]
	sessions atomic.Int64 // over stdio, so far
	account  account
}

// New reads the tools that are on record. It fails if there are none, or if two servers have tools of one name.
func New(ctx context.Context, store telemetry.Store, options Options) (*Server, error) {
	if options.Log == nil {
		options.Log = slog.Default()
	}
	s := &Server{store: store, options: options}
	s.callers, _ = lru.New[callerKey, *caller](maxCallers)
	s.tasks, _ = lru.New[string, []*tape](maxTasks)
	s.searches, _ = lru.New[searchKey, *search](maxSearches)
	var err error
	if s.tools, err = s.readTools(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// Tools returns how many tools are served.
func (s *Server) Tools() int { return len(s.tools.listed) }

// admits reports whether what came from a source is part of the mirror. A mirror of a mirror must be asked for.
func (s *Server) admits(source telemetry.Source) bool {
	return source != telemetry.Mock || s.options.Filter.Source == telemetry.Mock
}

// mirrors reports whether a recorded call tells what a server that is mirrored answers.
func (s *Server) mirrors(call *telemetry.Call) bool {
	if server := s.options.Filter.Server; server != "" && call.Server != server {
		return false
	}
	tool := s.tools.byName[call.Tool]
	return s.admits(call.Source) && !strings.HasPrefix(call.ErrorType, "injected") && !call.IsMirrorGap() &&
		(tool == nil || tool.server == "" || call.Server == "" || tool.server == call.Server)
}
