package sqlite

import (
	"context"
	"errors"
	"fmt"
)

// applicationID marks a file as ours: "mcpc".
const applicationID = 0x6d637063

// migrations[n] takes a file from format n to n+1. A step that has been released never changes.
// Times are nanoseconds since 1970.
var migrations = []string{`
CREATE TABLE runs (
	id        INTEGER PRIMARY KEY,
	run       TEXT NOT NULL,
	agent     TEXT NOT NULL,
	release   TEXT NOT NULL,
	task      TEXT NOT NULL,
	source    TEXT NOT NULL,
	fallbacks INTEGER NOT NULL,
	start     INTEGER NOT NULL,
	duration  INTEGER,          -- if its object gave one
	present   INTEGER NOT NULL, -- 0 for requests that make no run
	ending    INTEGER NOT NULL,
	hash      INTEGER NOT NULL, -- the top 63 bits of the id's hash
	outline   BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_name ON runs (run, agent, release);
CREATE INDEX runs_by_release ON runs (agent, release, start) WHERE present;
CREATE INDEX runs_by_start ON runs (start) WHERE present;

-- A span's run and start never change, so this key takes it once and still grows in order of time.
CREATE TABLE calls (
	run       INTEGER NOT NULL,
	start     INTEGER NOT NULL, -- its own; the lowest integer if it has none
	position  INTEGER NOT NULL,
	span      BLOB NOT NULL,
	tool_call INTEGER NOT NULL,
	facts     BLOB NOT NULL,    -- all that a tally reads
	time      INTEGER NOT NULL, -- its start, or else its run's
	imported  INTEGER NOT NULL,
	server    TEXT NOT NULL,
	tool      TEXT NOT NULL,
	outcome   TEXT NOT NULL,
	failed    INTEGER NOT NULL,
	duration  INTEGER,
	trace     BLOB NOT NULL,
	body      INTEGER NOT NULL,
	PRIMARY KEY (run, start, position, span)
) STRICT, WITHOUT ROWID;
CREATE INDEX calls_by_time ON calls (time);
CREATE INDEX failed_calls ON calls (time) WHERE failed;

CREATE TABLE bodies (
	id        INTEGER PRIMARY KEY,
	details   BLOB NOT NULL,
	arguments TEXT NOT NULL,
	result    TEXT NOT NULL
) STRICT;
CREATE TRIGGER body_goes_with_call AFTER DELETE ON calls BEGIN DELETE FROM bodies WHERE id = old.body; END;

CREATE TABLE notes (
	kind     TEXT NOT NULL,
	span     BLOB NOT NULL,
	scope    TEXT NOT NULL,    -- the run, for a run object: two runs may be described in the same words
	first    INTEGER NOT NULL, -- the earliest start that it came with
	start    INTEGER NOT NULL,
	duration INTEGER,
	agent    TEXT NOT NULL,
	release  TEXT NOT NULL,
	run      TEXT NOT NULL,
	task     TEXT NOT NULL,
	server   TEXT NOT NULL,
	source   TEXT NOT NULL,
	trace    BLOB NOT NULL,
	parent   BLOB NOT NULL,
	body     TEXT NOT NULL,
	UNIQUE (kind, span, scope)
) STRICT;
CREATE INDEX notes_by_start ON notes (kind, start);
CREATE INDEX notes_by_run ON notes (run) WHERE run <> '';

CREATE TABLE batches (
	name   TEXT PRIMARY KEY,
	newest INTEGER NOT NULL -- the start of its newest span
) STRICT, WITHOUT ROWID;

CREATE TABLE certificates (
	id      TEXT NOT NULL UNIQUE,
	agent   TEXT NOT NULL,
	release TEXT NOT NULL,
	time    INTEGER NOT NULL,
	verdict TEXT NOT NULL,
	json    TEXT NOT NULL
) STRICT;
CREATE INDEX certificates_by_release ON certificates (agent, release, time);

CREATE TABLE citations (
	certificate TEXT NOT NULL,
	position    INTEGER NOT NULL,
	run         TEXT NOT NULL,
	PRIMARY KEY (certificate, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX citations_by_run ON citations (run);
`,
	// From format 2, a row of calls is a bundle of requests, and the rows of format 1 are read where they lie, as
	// bundles of one. So this step takes no longer on a large file than on a small one. In a new row:
	//   - start, position and span are the first request's, and time is the last one's;
	//   - tool_call and imported hold for every request, and failed for any; duration is the longest;
	//   - facts and trace have each request's in turn; server, tool and outcome are sets;
	//   - body is negative: the id of a row of blocks, with its sign turned.
	`
CREATE TABLE blocks (
	id       INTEGER PRIMARY KEY,
	requests BLOB NOT NULL, -- details and arguments, in S2's block format
	results  BLOB NOT NULL  -- likewise
) STRICT;
CREATE TRIGGER block_goes_with_calls AFTER DELETE ON calls BEGIN DELETE FROM blocks WHERE id = -old.body; END;
`}

// oldestReadable is the oldest format that can be read with no migration.
const oldestReadable = 1

var errForeign = errors.New("the file is another program's SQLite database; name another file")

// formatOf returns the format of the file, which is 0 if it is empty, and refuses one that we must not touch.
func formatOf(t *txn) (int, error) {
	var application, format, tables int
	err := t.scan(`SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`, nil, &application, &format, &tables)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID && (application != 0 || format != 0 || tables != 0):
		return 0, errForeign
	case format > len(migrations):
		return 0, fmt.Errorf("a newer mcpcert wrote it, in format %d, and this one reads up to format %d; upgrade mcpcert",
			format, len(migrations))
	}
	return format, nil
}

// migrate brings the file to the current format, all the way or not at all.
func (s *store) migrate(ctx context.Context) error {
	return s.change(ctx, func(t *txn) error {
		for _, step := range migrations[t.format:] {
			if _, err := t.exec(step); err != nil {
				return err
			}
		}
		// A pragma takes no bound values.
		_, err := t.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
		return err
	})
}
