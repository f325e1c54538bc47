package runner

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/mcpclient"
	"github.com/mcpcert/mcpcert/telemetry"
)

// verify makes the task's verify calls. They are the runner's, not the agent's, so they are no calls of the run.
func (t *trial) verify(ctx context.Context) {
	if t.record.trial.Failure != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, t.runner.options.Timeout)
	defer cancel()
	for i := range t.task.Verify {
		t.record.trial.Probes = append(t.record.trial.Probes, t.probe(ctx, &t.task.Verify[i]))
	}
}

func (t *trial) probe(ctx context.Context, probe *suite.Probe) telemetry.ProbeSeen {
	seen := telemetry.ProbeSeen{Digest: probe.Digest(), Actual: "no server has this tool"}
	arguments := []byte("{}")
	if len(probe.Args) > 0 {
		arguments = asJSON(probe.Args)
	}
	for _, s := range t.runner.options.Servers {
		tool, found := s.serves(probe.Tool)
		switch {
		case !found || s.distractor != nil:
			continue
		case s.mock:
			seen.Actual = "a mock has no state to verify"
			return seen
		}
		if result, err := t.stands[s.Server].call(ctx, tool, arguments); err != nil {
			seen.Actual = err.Error()
		} else {
			seen = grade.Verify(probe, result)
		}
		break
	}
	return seen
}

// ownSession is the runner's own connection to a server, opened at its first call.
type ownSession struct {
	reach   mcpclient.Server
	version string
	session *mcpclient.Session
}

func (o *ownSession) call(ctx context.Context, tool string, arguments json.RawMessage) (result []byte, err error) {
	if o.session == nil {
		if o.session, err = mcpclient.ConnectToLast(ctx, o.reach, o.version); err != nil {
			return nil, err
		}
		_, _ = o.session.Tools(ctx) // for the schemas that ask for headers; the call shows any trouble
	}
	result, err = o.session.Call(ctx, tool, arguments)
	if _, refused := errors.AsType[*mcpclient.RPCError](err); err != nil && !refused {
		err = o.session.Explain(err)
	}
	return result, err
}

func (o *ownSession) close() {
	if o.session != nil {
		_ = o.session.Close()
	}
}
