package journal

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/mcpcert/mcpcert/telemetry"
)

func stageMany(stage *Stage, count int) {
	for n := range count {
		stage.Call(largeCall(n, 100<<10))
	}
}

func TestAStageCountsOnceCommitted(t *testing.T) {
	t.Parallel()
	options := optionsFor(t.TempDir())
	options.MaxSize = 1
	stage := NewStage(options)
	stageMany(stage, 100)
	stage.Note(&telemetry.Note{Kind: telemetry.NoteRun})
	if held := cap(stage.queue.frames); held > 4*stageBuffer {
		t.Errorf("the stage holds %d bytes in memory", held)
	}
	open, err := AwaitSeals(t.Context(), options.Dir, store)
	if len(open)+len(ship(t, options.Dir).calls) > 0 || err != nil {
		t.Errorf("a reader sees the stage before its commit: %v, %v", open, err)
	}
	must(t, stage.Commit())
	stage.Abort()
	if size, _ := measure(options.Dir); size > 0 {
		t.Errorf("the import takes %d bytes of the proxies' room", size)
	}
	got := ship(t, options.Dir)
	wantOnce(t, got, 100)
	if len(got.notes) != 1 {
		t.Errorf("notes: %+v", got.notes)
	}
	wantEmpty(t, options.Dir)
}

func TestAnEmptyStageCommits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, NewStage(optionsFor(dir)).Commit())
	wantEmpty(t, dir)
}

func TestAnAbortedStageLeavesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stage := NewStage(optionsFor(dir))
	stageMany(stage, 50)
	stage.Abort()
	if stage.Commit() == nil {
		t.Error("an aborted stage commits")
	}
	wantEmpty(t, dir)
}

func TestAStageFailsWholeOnAFullDisk(t *testing.T) {
	t.Parallel()
	disk, options := new(faultyDisk), optionsFor(t.TempDir())
	options.create = disk.create
	stage := NewStage(options)
	stageMany(stage, 50)
	disk.full.Store(true)
	stageMany(stage, 5)
	disk.full.Store(false)
	stageMany(stage, 5)
	if early, err := stage.Err(), stage.Commit(); !errors.Is(early, syscall.ENOSPC) || !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("Err: %v; Commit: %v", early, err)
	}
	wantEmpty(t, options.Dir)
}

func TestAStageFailsIfItsFolderIsDeleted(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete open files")
	}
	dir := t.TempDir()
	stage := NewStage(optionsFor(dir))
	stageMany(stage, 5)
	must(t, os.RemoveAll(dir))
	stageMany(stage, 50)
	if stage.Commit() == nil {
		t.Error("half of the stage was committed")
	}
	wantEmpty(t, dir)
}
