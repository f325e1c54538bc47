package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/journal"
)

// storePatience is how long doctor waits for a store that is locked or silent.
const storePatience = 15 * time.Second

func (e *examination) examineStore(ctx context.Context) {
	e.check = "store"
	place, err := e.findStore()
	if err != nil {
		e.note(broken, "Mend --store, or store in the configuration.", "%v", err)
		return
	}
	e.examineFolder(filepath.Dir(place.journal))

	e.check = "store"
	opening, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	store, err := e.openStore(opening)
	var releases []telemetry.Release
	if err == nil {
		defer store.Close()
		releases, err = store.Releases(ctx, telemetry.Filter{})
	}
	switch {
	case err != nil:
		e.note(broken, "Calls still go through, and wait in the journal until the store can be opened and written.", "%v", err)
	case len(releases) == 0:
		e.note(worrying, "Put mcpcert proxy in front of a server (mcpcert wrap does it for a client's file), with this --data.",
			"%s holds no run yet", place)
	case place.remote != nil:
		e.ok("%s holds %s", place, counted(len(releases), "release"))
	default:
		e.ok("%s holds %s; retention %s", place, counted(len(releases), "release"), e.settleRetention(place))
	}
	e.examineBacklog(place, err == nil)
	if err == nil {
		e.examineRecording(ctx, store, releases)
	}
}

func (e *examination) examineFolder(dir string) {
	e.check = "data folder"
	// A folder that is not there yet is made in the nearest one that is.
	existing := dir
	info, err := os.Stat(existing)
	for ; errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing); info, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	if err == nil {
		err = probeWriting(existing)
	}
	switch {
	case err != nil:
		e.note(broken, "Free some space, mend its permissions, or name another with --data. Until then calls go unrecorded.",
			"%s cannot be written: %v", dir, cmp.Or(errors.Unwrap(err), err))
	case existing == dir && runtime.GOOS != "windows" && info.Mode().Perm()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0:
		e.note(worrying, "chmod go-w "+dir, "%s can be changed by other users", dir)
	default:
		e.ok("%s can be written", dir)
	}
}

func probeWriting(dir string) error {
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	_, err = probe.Write(make([]byte, 64<<10))
	return cmp.Or(err, probe.Close())
}

// examineBacklog comes after the store was opened, which ships all that can be shipped.
func (e *examination) examineBacklog(place storePlace, shipped bool) {
	e.check = "backlog"
	backlog := journal.Measure(place.journal, journal.DestinationOf(place.address))
	limit := cmp.Or(int64(e.config.JournalLimit), journal.DefaultMaxSize)
	size := func(n int64) string { return humanize.IBytes(uint64(n)) }
	switch {
	case backlog.Bytes >= limit:
		e.note(broken, "Bring back what the records wait for, or raise journal_limit.",
			"the journal is full, at %s, so new calls are being lost", size(backlog.Bytes))
	case backlog.Calls > 0 && (!shipped || time.Since(backlog.Oldest) > time.Minute):
		e.note(worrying, "They are shipped once the store takes them. A proxy whose journal fills up first loses calls.",
			"%s waiting for the store, the oldest from %s",
			counted(int(backlog.Calls), "call"), humanize.Time(backlog.Oldest))
	default:
		e.ok("%s waiting for the store; the journal holds %s", counted(int(backlog.Calls), "call"), size(backlog.Bytes))
	}
	for _, export := range e.exports() {
		waiting := journal.Measure(place.journal, export.Name())
		if backlog.Elsewhere -= waiting.Calls; waiting.Calls > 0 && time.Since(waiting.Oldest) > time.Minute {
			e.note(worrying, "The next proxy sends them, if the collector is up; its log says why it cannot.",
				"%s waiting for %s", counted(int(waiting.Calls), "call"), export.Address)
		}
	}
	if backlog.Elsewhere > 0 {
		e.note(worrying, "Run mcpcert with the --store or --config of the proxy that recorded them.",
			"%s in the journal are for another destination", counted(int(backlog.Elsewhere), "call"))
	}
	if others := journal.OtherFormats(place.journal); len(others) > 0 {
		e.note(worrying, "Upgrade this mcpcert.", "a later release has written to the journal: %s", others[0])
	}
}

// examineRecording looks at the last week of each agent's newest release.
func (e *examination) examineRecording(ctx context.Context, store telemetry.Store, releases []telemetry.Release) {
	e.check = "recording"
	now, newest := time.Now(), map[string]string{}
	since := now.Add(-7 * day)
	for _, release := range releases {
		newest[release.Agent] = release.Release
	}
	for _, release := range releases {
		if newest[release.Agent] != release.Release || release.Last.Before(since) {
			continue
		}
		filter := telemetry.Filter{Labels: telemetry.Labels{Agent: release.Agent, Release: release.Release}, Since: since}
		tally, err := store.Tally(ctx, filter, telemetry.TallyPlan{Now: now})
		if err != nil {
			e.note(broken, "", "%v", err)
			return
		}
		e.examineTally(release.Agent+" "+release.Release, tally)
	}
}

func (e *examination) examineTally(name string, tally *telemetry.Tally) {
	before := len(e.found)
	warn := func(n int64, noun, what, fix string) {
		if n > 0 {
			e.note(worrying, fix, "%s: %s %s", name, counted(int(n), noun), what)
		}
	}
	warn(tally.Lost, "call", "could not be recorded", "The proxy's log says why: a full disk, or a journal at its limit.")
	warn(tally.SilentWriters, "recording process", "fell silent", "Keep the data folder across restarts.")
	warn(tally.Unknown, "call", "ended with an unknown outcome", "List them with mcpcert calls --outcome unknown.")
	warn(max(tally.Fallbacks.Agent, tally.Fallbacks.Release), "run", "fell back to the client's own name or version as labels",
		"Give the proxy --agent and --release.")
	warn(tally.Fallbacks.Run, "run", "had to be inferred from pauses",
		"Send mcpcert/run in each call's _meta, or the header Mcpcert-Run.")
	if len(e.found) == before {
		e.ok("%s: %s in %s, none lost", name, counted(int(tally.Calls), "call"), counted(int(tally.Runs), "run"))
	}
}
