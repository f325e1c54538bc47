package clickhouse

import (
	"context"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// loading is a page of runs on its way from the server.
type loading struct {
	done chan struct{}
	runs []*telemetry.Run
	err  error
}

// loadAll emits the picks' runs. The next page loads meanwhile, unless one run makes a page much larger.
func (s *store) loadAll(
	ctx context.Context, picks *spool[pick], query *telemetry.RunQuery, emit func(*telemetry.Run) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	var started []*loading
	defer func() {
		cancel()
		for _, page := range started {
			<-page.done
		}
	}()
	emitUntil := func(left int) error {
		for ; len(started) > left; started = started[1:] {
			if err := started[0].emit(emit); err != nil {
				return err
			}
		}
		return nil
	}
	err := picks.pages(func(p *pick) uint64 { return p.Bytes }, func(picks []pick) error {
		page := &loading{done: make(chan struct{})}
		started = append(started, page)
		go func() {
			defer close(page.done)
			page.runs, page.err = s.loadRuns(ctx, picks, query)
		}()
		if picks[len(picks)-1].Bytes > pageBytes/4 {
			return emitUntil(0)
		}
		return emitUntil(1)
	})
	if err != nil {
		return err
	}
	return emitUntil(0)
}

func (l *loading) emit(emit func(*telemetry.Run) error) error {
	<-l.done
	for i := 0; i < len(l.runs) && l.err == nil; i++ {
		l.err, l.runs[i] = emit(l.runs[i]), nil
	}
	return l.err
}

func (s *store) loadRuns(ctx context.Context, picks []pick, query *telemetry.RunQuery) ([]*telemetry.Run, error) {
	legs, err := s.loadLegs(ctx, picks, query)
	if err != nil {
		return nil, err
	}
	notes, err := s.notesOfRuns(ctx, picks)
	runs := make([]*telemetry.Run, len(picks))
	for i := 0; i < len(picks) && err == nil; i++ {
		runs[i], err = fold.RunFor(query, picks[i].head(), legs[i], notes[picks[i].Run])
	}
	return runs, err
}

// loadLegs returns the legs of each pick.
func (s *store) loadLegs(ctx context.Context, picks []pick, query *telemetry.RunQuery) ([][]telemetry.Call, error) {
	legs := make([][]telemetry.Call, len(picks))
	var low, rest share
	for i := range picks {
		to := &rest
		if s.sampled && inSampled(picks[i].Run) && picks[i].Bytes <= pageBytes {
			to = &low
		}
		to.picks, to.legs = append(to.picks, picks[i]), append(to.legs, &legs[i])
	}
	if len(rest.picks) > len(low.picks) { // the blocks of so many runs hold the others' calls too
		low, rest = share{}, share{append(rest.picks, low.picks...), append(rest.legs, low.legs...)}
	}
	records, err := s.readSampled(ctx, low.picks)
	add := low.adder(query)
	for i := 0; i < len(records) && err == nil; i++ {
		*low.legs[i] = make([]telemetry.Call, 0, len(records[i]))
		err = visitBest(records[i], func(leg *telemetry.Call) error { return add(i, leg) })
		records[i] = nil
	}
	if err != nil {
		return nil, err
	}
	columns := wholeLeg
	if query.SkipResults {
		columns = strings.Replace(columns, " Result,", "", 1)
	}
	return legs, s.eachLeg(ctx, rest.picks, columns, query.MostCalls, rest.adder(query))
}

// share is some of a page's picks, and where their legs go.
type share struct {
	picks []pick
	legs  []*[]telemetry.Call
}

func (s share) adder(query *telemetry.RunQuery) func(int, *telemetry.Call) error {
	sizes := make([]int, len(s.picks))
	return func(i int, leg *telemetry.Call) error {
		if query.SkipResults || query.ResultBytes > 0 && len(query.ResultsOf) == 0 && sizes[i] >= query.ResultBytes {
			leg.Result = telemetry.Payload{Cut: true}
		}
		sizes[i] += len(leg.Result.JSON)
		*s.legs[i] = append(*s.legs[i], *leg)
		return nil
	}
}
