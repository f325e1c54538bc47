package sqlite

import (
	"slices"

	"github.com/mcpcert/mcpcert/telemetry"
)

// clause is SQL with its bound values. Its text is made of constants alone.
type clause struct {
	text string
	args []any
}

func sqlOf(text string, args ...any) clause { return clause{text, args} }

// then appends more SQL.
func (c clause) then(text string, args ...any) clause {
	return clause{c.text + " " + text, slices.Concat(c.args, args)}
}

func (c clause) with(more clause) clause { return c.then(more.text, more.args...) }

// and appends a condition, if it applies.
func (c clause) and(applies bool, condition string, args ...any) clause {
	if !applies {
		return c
	}
	return c.then("AND "+condition, args...)
}

// equal appends the condition that a column has a value, unless the value is empty.
func (c clause) equal(column, value string) clause { return c.and(value != "", column+" = ?", value) }

// holds appends the condition that a request of bundle c has a value, unless the value is empty.
func (c clause) holds(column, value string) clause {
	return c.and(value != "", "iif(c.body < 0, instr("+column+", ?), "+column+" = ?)", (&set{value}).text(), value)
}

// labelled is the condition on the labels and source of a run or a note, as r.
func labelled(f *telemetry.Filter) clause {
	return sqlOf("1").equal("r.agent", f.Agent).equal("r.release", f.Release).equal("r.run", f.Run).
		equal("r.task", f.Task).equal("r.source", string(f.Source))
}

func within(f *telemetry.Filter, column string) clause {
	return sqlOf("1").and(!f.Since.IsZero(), column+" >= ?", nanos(f.Since)).
		and(!f.Until.IsZero(), column+" < ?", nanos(f.Until))
}

// runsOf is the condition on runs r.
func runsOf(f *telemetry.Filter) clause {
	where := sqlOf("r.present AND").with(labelled(f)).then("AND (").with(within(f, "r.start"))
	if f.Release != "" && (!f.Since.IsZero() || !f.Until.IsZero()) {
		where = where.then("OR r.source = ?", string(telemetry.Suite))
	}
	if where = where.then(")"); f.Server == "" {
		return where
	}
	return where.then("AND EXISTS (SELECT 1 FROM calls c WHERE c.run = r.id AND c.tool_call").
		holds("c.server", f.Server).then(")")
}

// runsTable names runs r with the index that suits the filter. SQLite has no statistics to choose by.
func runsTable(f *telemetry.Filter) string {
	if f.Run != "" {
		return "runs r INDEXED BY runs_by_name"
	}
	return "runs r"
}

// matching is true of each bundle c that has a request that fold.Matches, and of some others.
func matching(m *telemetry.CallMatch) clause {
	return sqlOf("1").holds("c.tool", m.Tool).holds("c.outcome", string(m.Outcome)).and(m.Failed, "c.failed").
		and(m.SlowerThan != 0, "c.duration > ?", int64(m.SlowerThan)).
		and(m.Trace.IsValid(), "instr(c.trace, ?)", m.Trace[:])
}
