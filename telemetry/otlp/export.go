package otlp

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// client speaks one of OTLP's transports.
type client interface {
	// export sends one request, and returns the body of the answer. An error that must not be retried is a refusal.
	export(ctx context.Context, request []byte) ([]byte, error)
	Close() error
}

// refusal is a failure that the specification forbids to retry.
type refusal struct{ error }

// exporter is what outlasts a connection.
type exporter struct {
	*encoder
	log        *slog.Logger
	warned     sync.Once
	unfinished *lru.Cache[string, progress] // by the batch's name
}

// progress is how far a batch has come, so that a retry repeats none of the requests that were answered.
type progress struct {
	parts    int
	rejected shipper.Rejection
}

func newExporter(e *encoder, log *slog.Logger) *exporter {
	const remembered = 1000
	unfinished, _ := lru.New[string, progress](remembered)
	return &exporter{encoder: e, log: log, unfinished: unfinished}
}

// sink is an exporter with a connection.
type sink struct {
	*exporter
	client
	target *target
}

func (e *exporter) open(t *target) (shipper.Sink, error) {
	config, err := t.tlsConfig()
	if err != nil {
		return nil, err
	}
	s := &sink{exporter: e, target: t}
	if t.Protocol != overGRPC {
		s.client = newHTTPClient(t, config)
	} else if s.client, err = newGRPCClient(t, config); err != nil {
		return nil, err
	}
	return s, nil
}

// Add implements shipper.Sink.
func (s *sink) Add(ctx context.Context, batch *telemetry.Batch) error {
	done, _ := s.unfinished.Get(batch.Name)
	parts := 0
	for p := range s.split(batch) {
		if parts++; parts <= done.parts {
			continue
		}
		rejected, err := s.send(ctx, p)
		if rejected > 0 {
			// A collector does not say which spans it rejected, so they count as tool calls while there are any.
			done.rejected.Records += rejected
			done.rejected.Calls += min(rejected, p.toolCalls)
			done.rejected.Cause = err
		} else if err != nil {
			s.unfinished.Add(batch.Name, done)
			return err
		}
		done.parts = parts
	}
	s.unfinished.Remove(batch.Name)
	if done.rejected.Records > 0 {
		return &done.rejected
	}
	return nil
}

// send returns how many spans were rejected for good, and why. An error with none rejected calls for a retry.
func (s *sink) send(ctx context.Context, p part) (rejected int64, err error) {
	all := int64(len(p.spans))
	request, err := s.marshal(p)
	if err != nil {
		return all, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.target.Timeout)
	defer cancel()
	response, err := s.export(ctx, request)
	if _, refused := errors.AsType[refusal](err); refused {
		return all, err
	} else if err != nil {
		return 0, err
	}
	rejected, message := readPartialSuccess(response)
	if rejected > 0 {
		return min(rejected, all), errors.New("the collector took only a part: " + s.target.quote(message))
	}
	if message != "" {
		s.warned.Do(func() {
			s.log.Warn("the OTLP collector took the spans, with a warning", "warning", s.target.quote(message))
		})
	}
	return 0, nil
}
