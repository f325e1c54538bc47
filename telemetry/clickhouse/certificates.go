package clickhouse

import (
	"context"
	"fmt"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/mcpcert/mcpcert/telemetry"
)

// certificateRow leaves out Version, whose default makes the first of an id the one that stays.
type certificateRow struct {
	ID          string    `ch:"Id"`
	Agent       string    `ch:"Agent"`
	Release     string    `ch:"Release"`
	Time        time.Time `ch:"Time"`
	Verdict     string    `ch:"Verdict"`
	Runs        []string  `ch:"Runs"`
	Certificate string    `ch:"Certificate"`
}

func (s *store) KeepCertificate(ctx context.Context, c telemetry.KeptCertificate) error {
	err := s.insertCertificate(ctx, &certificateRow{
		ID: c.ID, Agent: c.Agent, Release: c.Release, Time: timeOf(nanos(c.Time)), Verdict: c.Verdict, Runs: c.Runs,
		Certificate: string(c.JSON),
	})
	if err == nil {
		err = s.shieldCited(ctx)
	}
	return s.server.explain(keeping, err)
}

func (s *store) insertCertificate(ctx context.Context, row *certificateRow) error {
	insert, err := s.conn.PrepareBatch(ch.Context(ctx, ch.WithSettings(writeSettings())),
		"INSERT INTO "+s.table("certificates")+" ("+columnsOf[certificateRow]()+")")
	if err != nil {
		return err
	}
	defer insert.Close()
	if err := insert.AppendStruct(row); err != nil {
		return err
	}
	return insert.Send()
}

func (l layout) citedRuns() string {
	return "SELECT arrayJoin(Runs) AS Run FROM " + l.table("certificates") + " FINAL"
}

// shieldCited replaces the spans of cited runs with copies that the TTL passes over. It takes those of every
// certificate, and so catches up with spans that came late, and with a process that died halfway.
func (s *store) shieldCited(ctx context.Context) error {
	// Looking for the runs first spares the server the payloads of those that are shielded already. FINAL would read
	// far more, and a superseded record's copy is superseded too.
	unshielded := fmt.Sprintf(`SELECT Run FROM %s WHERE Run GLOBAL IN (%s)
		GROUP BY %s HAVING NOT argMax(Kept, Version)`, s.table("spans"), s.citedRuns(), spanKey)
	return s.conn.Exec(ch.Context(ctx, ch.WithSettings(writeSettings())), fmt.Sprintf(`INSERT INTO %s
		SELECT * REPLACE (true AS Kept, bitOr(Version, 1) AS Version) FROM (
			SELECT * FROM %[1]s PREWHERE Run GLOBAL IN (%s) WHERE NOT Kept)`, s.table("spans"), unshielded))
}

func (s *store) Certificates(ctx context.Context, agent, release string, limit int) ([]telemetry.KeptCertificate, error) {
	q := s.newQuery()
	where := q.ownLabels(&telemetry.Filter{Labels: telemetry.Labels{Agent: agent, Release: release}})
	statement := fmt.Sprintf("SELECT %s FROM %s FINAL WHERE %s ORDER BY Time DESC, Id DESC",
		columnsOf[certificateRow](), s.table("certificates"), where)
	if limit > 0 {
		statement += " LIMIT " + q.number(int64(limit))
	}
	var kept []telemetry.KeptCertificate
	err := eachAs(ctx, q, statement, func(r *certificateRow) error {
		kept = append(kept, telemetry.KeptCertificate{
			ID: r.ID, Agent: r.Agent, Release: r.Release, Time: r.Time.UTC(), Verdict: r.Verdict, Runs: r.Runs,
			JSON: []byte(r.Certificate),
		})
		return nil
	})
	if err != nil {
		return nil, s.server.explain(reading, err)
	}
	return kept, nil
}
