package clickhouse

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

// fate is what becomes of a run id whose spans do not simply go by their own time.
type fate struct {
	Run    string
	Stays  bool     // it is cited, or one of its runs has not ended
	Owners []string // if it stays, those whose requests go all the same, each as ownerKey gives it
}

const ownerKey = "concat(hex(Run), '/', hex(Agent), '/', hex(Release))"

// Expire deletes every span from before the time, but for the ids that have a fate of their own. A mutation can hold
// only so many of those, so each takes a range of ids.
func (s *store) Expire(ctx context.Context, before time.Time) error {
	const listBytes = 32 << 10
	var fates spool[fate]
	defer fates.clear()
	if err := cmp.Or(s.shieldCited(ctx), s.findFates(ctx, before, &fates)); err != nil {
		return s.server.explain(expiring, err)
	}
	e := expiry{before: nanos(before)}
	err := fates.pages(nil, func(page []fate) error {
		for _, f := range page {
			if e.size > listBytes {
				if err := s.delete(ctx, &e, &f.Run); err != nil {
					return err
				}
				e = expiry{before: e.before, from: f.Run}
			}
			e.add(f)
		}
		return nil
	})
	if err == nil {
		err = s.delete(ctx, &e, nil)
	}
	return s.server.explain(expiring, err)
}

func (s *store) findFates(ctx context.Context, before time.Time, fates *spool[fate]) error {
	h, err := s.newHeads(ctx)
	if err != nil {
		return err
	}
	h.final = true
	limit := h.number(nanos(before))
	h.withSpan(at + " < " + limit + " OR ObjectTime < " + limit)
	h.aggregate("LastEnd", "maxIf("+at+" + toInt64(Duration), Dated AND Record != 'note')")
	h.aggregate("OwnLabels", "groupUniqArray("+ownerKey+")")
	statement := fmt.Sprintf(`SELECT RunId AS Run, toBool(Cited OR max(Present AND NOT Ended)) AS Stays,
			groupArrayArrayIf(OwnLabels, Ended AND NOT Cited) AS Owners
		FROM (SELECT *, greatest(RunStart + RunDuration, LastEnd) < %s AS Ended, RunId GLOBAL IN (%s) AS Cited FROM %s)
		GROUP BY Run, Cited HAVING Stays OR max(Present AND greatest(SpansTo, NotesTo) >= %[1]s) ORDER BY Run`,
		limit, s.citedRuns(), h.subquery(ctx))
	return eachAs(ctx, h.query, statement, fates.add)
}

// expiry is one mutation. Its lists are in hex, as ClickHouse writes it.
type expiry struct {
	before            int64
	from              string // the first id of its range
	stay, gone, parts []string
	size              int
}

func (e *expiry) add(f fate) {
	id := strings.ToUpper(hex.EncodeToString([]byte(f.Run)))
	if !f.Stays {
		e.gone, f.Owners = append(e.gone, id), nil
	} else {
		e.stay, e.parts = append(e.stay, id), append(e.parts, f.Owners...)
	}
	e.size += len(id+"'', ") + len(strings.Join(f.Owners, "'', "))
}

// delete waits until the spans are off every disk. Until is the first id past the range, or nil.
func (s *store) delete(ctx context.Context, e *expiry, until *string) error {
	q := s.newQuery()
	list := func(items []string) string {
		if len(items) == 0 {
			return q.bind("Array(String)", "[]")
		}
		return q.bind("Array(String)", "['"+strings.Join(items, "','")+"']")
	}
	where := conditions{"NOT Kept", "Run >= " + q.text(e.from)}
	if until != nil {
		where.add("Run < " + q.text(*until))
	}
	where.add(fmt.Sprintf("Timestamp < %s AND hex(Run) NOT IN %s OR hex(Run) IN %s OR Record != 'note' AND "+ownerKey+" IN %s",
		q.timestamp(e.before), list(e.stay), list(e.gone), list(e.parts)))
	return s.onEveryNode(ctx, func(ctx context.Context, conn ch.Conn) error {
		return conn.Exec(q.context(ctx, ch.Settings{"mutations_sync": 2}), s.alterSpans()+" DELETE WHERE "+where.String())
	})
}
