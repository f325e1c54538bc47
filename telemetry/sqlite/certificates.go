package sqlite

import (
	"context"
	"database/sql"

	"github.com/mcpcert/mcpcert/telemetry"
)

func (s *store) KeepCertificate(ctx context.Context, c telemetry.KeptCertificate) error {
	return s.wrap("write to", s.change(ctx, func(t *txn) error {
		n, err := t.affect(`INSERT INTO certificates VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			c.ID, c.Agent, c.Release, nanos(c.Time), c.Verdict, string(c.JSON))
		if err != nil || n == 0 {
			return err
		}
		for position, run := range c.Runs {
			if _, err := t.exec(`INSERT INTO citations VALUES (?, ?, ?)`, c.ID, position, run); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s *store) Certificates(ctx context.Context, agent, release string, limit int) ([]telemetry.KeptCertificate, error) {
	query := sqlOf("SELECT id, agent, release, time, verdict, json FROM certificates WHERE 1").
		equal("agent", agent).equal("release", release).then("ORDER BY time DESC, id DESC")
	if limit > 0 {
		query = query.then("LIMIT ?", limit)
	}
	var kept []telemetry.KeptCertificate
	err := s.view(ctx, func(t *txn) error {
		return t.search(query, func(rows *sql.Rows) (err error) {
			var c telemetry.KeptCertificate
			var made int64
			if err := rows.Scan(&c.ID, &c.Agent, &c.Release, &made, &c.Verdict, (*[]byte)(&c.JSON)); err != nil {
				return err
			}
			c.Time = timeOf(made)
			c.Runs, err = t.citedBy(c.ID)
			kept = append(kept, c)
			return err
		})
	})
	if err != nil {
		return nil, s.wrap("read", err)
	}
	return kept, nil
}

func (t *txn) citedBy(certificate string) (runs []string, err error) {
	const query = `SELECT run FROM citations WHERE certificate = ? ORDER BY position`
	err = t.each(query, []any{certificate}, func(rows *sql.Rows) error {
		runs = append(runs, "")
		return rows.Scan(&runs[len(runs)-1])
	})
	return runs, err
}
