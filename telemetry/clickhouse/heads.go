package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Nothing is stored about a run but its spans, so a query works out the heads of the runs that it needs. Times are
// nanoseconds.

const (
	at       = "toUnixTimestamp64Nano(Timestamp)"
	isObject = "(Record = 'note' AND Kind = 'run')"
	saysMore = "(Record = 'imported' OR Record = 'note' AND Run != '')"
	noTime   = math.MinInt64
)

// halfHash is fold.Hash, halved to fit an Int64. Sets and groups of these are far quicker than those of ids.
const halfHash = "intDiv(xxHash64(Run), 2)"

// heads is a query for the heads of some runs.
type heads struct {
	*query
	ids        conditions // on Run alone: they spare the server the ids that cannot matter
	owners     conditions // on ownerAgent and ownerRelease
	borne      conditions // on a request: it bears those labels
	claimed    conditions // or an object may give them to it
	aggregates []string   // more columns, over a head's requests
	final      bool       // only the best record of a span that was sent twice may count
	plain      bool       // no run has anything but recorded requests
	taskless   bool       // and none has a task
}

// newHeads first looks whether any run has a note or an import. Most of the work is for those.
func (s *store) newHeads(ctx context.Context) (*heads, error) {
	h := &heads{query: s.newQuery(), plain: true}
	return h, h.each(ctx, "SELECT 1 FROM "+s.table("spans")+" WHERE "+saysMore+" LIMIT 1", func(driver.Rows) error {
		h.plain = false
		return nil
	})
}

// lookForTasks is worth its search before a query that asks for the task of every run.
func (h *heads) lookForTasks(ctx context.Context) {
	h.taskless = h.plain && !h.anySpan(ctx, "Task != ''")
}

func (h *heads) anySpan(ctx context.Context, condition string) bool {
	return len(h.strings(ctx, "SELECT '' FROM "+h.table("spans")+" WHERE "+condition+" LIMIT 1")) > 0
}

// hasSpan is the condition that an id has such a span.
func (h *heads) hasSpan(condition string) string {
	return "Run GLOBAL IN (SELECT Run FROM " + h.table("spans") + " WHERE " + condition + ")"
}

// withSpan keeps only the ids that have such a span.
func (h *heads) withSpan(condition string) { h.ids.add(h.hasSpan(condition)) }

// hasRareSpan is hasSpan, but lists the ids if they are few. Unless the store is plain, a statement has its conditions
// on ids many times over, and the server would search for each.
func (h *heads) hasRareSpan(ctx context.Context, condition string) string {
	if !h.plain {
		search := fmt.Sprintf("SELECT DISTINCT Run FROM %s WHERE %s LIMIT %d", h.table("spans"), condition, pageRows)
		if ids := h.strings(ctx, search); len(ids) < pageRows {
			return "Run IN " + h.sendList(ids)
		}
	}
	return h.hasSpan(condition)
}

func (h *heads) aggregate(name, expression string) string {
	h.aggregates = append(h.aggregates, expression+" AS "+name)
	return name
}

// narrow spares the server the runs whose labels cannot pass a filter.
func (h *heads) narrow(f *telemetry.Filter) {
	h.ids.equal(h.query, "Run", f.Run)
	h.owners.equal(h.query, "ownerAgent", f.Agent)
	h.owners.equal(h.query, "ownerRelease", f.Release)
	h.borne = h.ownLabels(&telemetry.Filter{Labels: telemetry.Labels{Agent: f.Agent, Release: f.Release}})
	if len(h.borne) > 0 {
		h.claimed.add(fmt.Sprintf("%s OR %s GLOBAL IN (SELECT %[2]s FROM %s WHERE %s AND (%s))",
			h.borne, halfHash, h.table("spans"), isObject, h.gives(f)))
	}
	if f.Task != "" {
		h.withSpan("Task = " + h.text(f.Task))
	}
}

// mayBeOwned is true of each request of the runs that narrow has kept.
func (h *heads) mayBeOwned() conditions {
	if h.plain {
		return slices.Clone(h.borne)
	}
	return slices.Clone(h.claimed)
}

// gives is true of the latest object that gives a run one of a filter's agent and release, if the run has both.
func (h *heads) gives(f *telemetry.Filter) string {
	agent, release := "Agent = "+h.text(f.Agent), "Release = "+h.text(f.Release)
	switch {
	case f.Agent == "":
		return release
	case f.Release == "":
		return agent
	}
	return fmt.Sprintf("%s AND (Release = '' OR %s) OR Agent = '' AND %[2]s", agent, release)
}

// narrowToWindow spares the server the runs that cannot have started in a window.
func (h *heads) narrowToWindow(since, until time.Time, orSuite bool) {
	if since.IsZero() && until.IsZero() {
		return
	}
	condition := within("Timestamp", since, until, h.timestamp).String() +
		" OR " + isObject + " AND " + within("ObjectTime", since, until, h.number).String() +
		" OR Record = 'imported'"
	if orSuite {
		condition += " OR Source = 'suite'"
	}
	h.withSpan(condition)
}

// labelled is the condition that a head has a filter's labels and source.
func (h *heads) labelled(f *telemetry.Filter) (c conditions) {
	c.equal(h.query, "RunAgent", f.Agent)
	c.equal(h.query, "RunRelease", f.Release)
	c.equal(h.query, "RunId", f.Run)
	c.equal(h.query, "RunTask", f.Task)
	c.equal(h.query, "RunSource", string(f.Source))
	return c
}

// passes is the condition that a head is a run that passes a filter.
func (h *heads) passes(f *telemetry.Filter) conditions {
	// All records of a span have its labels, but a superseded one may name another server or source.
	h.final = h.final || f.Server != "" || f.Source != ""
	c := append(h.labelled(f), "Present")
	window := within("RunStart", f.Since, f.Until, h.number)
	if len(window) > 0 && f.Release != "" {
		window = conditions{window.String() + " OR RunSource = 'suite'"}
	}
	if f.Server != "" {
		c.add(h.aggregate("CalledServer", "max(ToolCall AND Server = "+h.text(f.Server)+")"))
	}
	return append(c, window...)
}

// runsOf narrows to the runs of a filter, and returns the condition that picks them.
func (h *heads) runsOf(f *telemetry.Filter) conditions {
	h.narrow(f)
	h.narrowToWindow(f.Since, f.Until, f.Release != "")
	return h.passes(f)
}

// mostTangled is how many tangled ids are listed. Past it, all ids are taken to be.
const mostTangled = 50_000

// subquery has a row for each head. ClickHouse works out only the columns that are asked for.
func (h *heads) subquery(ctx context.Context) string {
	if h.plain {
		return h.fill(plainHeads, h.ids)
	}
	tangled := h.strings(ctx, fmt.Sprintf("SELECT Run FROM (%s) LIMIT %d", h.fill(tangledIDs, h.ids), mostTangled))
	switch len(tangled) {
	case 0:
		return h.fill(soleHeads, h.ids)
	case mostTangled:
		return h.fill(anyHeads, h.ids)
	}
	sent := h.sendList(tangled)
	return "(SELECT * FROM " + h.fill(soleHeads, append(conditions{"Run NOT IN " + sent}, h.ids...)) +
		" UNION ALL SELECT * FROM " + h.fill(anyHeads, conditions{"Run IN " + sent}) + ")"
}

func (h *heads) fill(template string, ids conditions) string {
	final := ""
	if h.final {
		final = "FINAL"
	}
	aggregates := append([]string{extent}, h.aggregates...)
	if h.taskless { // it is the dearest part
		aggregates[0] = strings.Replace(extent, firstTask, "''", 1)
	}
	return strings.NewReplacer(
		"$spans", h.table("spans"), "$final", final, "$ids", ids.String(), "$owners", h.owners.String(),
		"$claimed", h.claimed.String(), "$aggregates", strings.Join(aggregates, ", "),
	).Replace(template)
}

// belongs is the condition that a request is one of a head's, which has its id.
const belongs = `(AgentGiven OR Agent = RunAgent) AND (ReleaseGiven OR Release = RunRelease)
	AND (ImportedAt = 0 OR ImportedAt = CountedImport)`

// matching is fold.Matches, and a filter's server, as a condition on a request.
func (q *query) matching(m *telemetry.CallMatch, server string) (c conditions) {
	c.equal(q, "Server", server)
	c.equal(q, "Tool", m.Tool)
	c.equal(q, "Outcome", string(m.Outcome))
	if m.Failed {
		c.add("Outcome IN ('tool_error', 'protocol_error', 'transport_error', 'cancelled') AND NOT Expected")
	}
	if m.SlowerThan != 0 {
		c.add("Timed AND Duration > " + q.number(int64(m.SlowerThan)))
	}
	if m.Trace.IsValid() {
		c.equal(q, "TraceId", m.Trace.String())
	}
	return c
}
