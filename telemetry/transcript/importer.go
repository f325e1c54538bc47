package transcript

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/mcpcert/mcpcert/internal/inorder"
	"github.com/mcpcert/mcpcert/internal/jsonfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// Format is the kind of file that a run was read from.
type Format int

// The formats.
const (
	RunObjects Format = iota
	TauBench
	Tau2Bench
	OTLP
)

func (f Format) String() string {
	return [...]string{"run objects", "tau-bench", "tau2-bench", "OTLP"}[f]
}

// Importer reads runs in every format, and tells the formats apart by their keys.
type Importer struct {
	// Labels are the user's. They come before what a file only implies, such as a model's name for the release.
	Labels telemetry.Labels

	spans spanSet
}

// Read streams the runs in r. An error starts with name and the line, and ends the stream. Spans are kept for
// Finish, since a later file may hold more of their runs.
func (i *Importer) Read(r io.Reader, name string) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		tau2 := tau2File{given: i.Labels}
		for o, err := range inorder.Map(objectsOf(r, name), func(o jsonfile.Object) int { return len(o.Text) }, tryRun) {
			runs := []*Run{o.Result}
			if err == nil && o.Result == nil {
				runs, err = i.take(o.Item, &tau2)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, run := range runs {
				if !yield(run, nil) {
					return
				}
			}
		}
	}
}

// objectsOf gives each object a text of its own, since they are read ahead.
func objectsOf(r io.Reader, name string) iter.Seq2[jsonfile.Object, error] {
	return func(yield func(jsonfile.Object, error) bool) {
		for o, err := range jsonfile.Objects(r, name, tau2List, spansList, logsList, metricsList) {
			if o.Text = bytes.Clone(o.Text); !yield(o, err) {
				return
			}
		}
	}
}

// tryRun returns nil for all but a sound run object. Those need no look at their keys first, nor anything of the
// objects before them.
func tryRun(o jsonfile.Object) *Run {
	p := newRunParser(o)
	if o.List != "" || p.parse() != nil || strings.TrimSpace(p.run.Run) == "" {
		return nil
	}
	return &p.run
}

func (i *Importer) take(o jsonfile.Object, tau2 *tau2File) ([]*Run, error) {
	switch {
	case o.List == tau2List:
		return tau2.take(o)
	case o.List == spansList && o.Part == jsonfile.Item:
		return nil, i.spans.read(o)
	case o.List != "":
		return nil, o.SyntaxError()
	}
	var has struct {
		Run        present `json:"run"`
		Trajectory present `json:"traj"`
		Ending     present `json:"termination_reason"`
	}
	if err := o.Decode(&has); err != nil {
		return nil, err
	}
	switch {
	case bool(has.Trajectory && !has.Run):
		return one(parseTau(o, i.Labels))
	case bool(has.Ending && !has.Run):
		return one(tau2.parse(o))
	}
	return one(parseRun(o))
}

// Spans returns how many spans have been read.
func (i *Importer) Spans() int { return i.spans.sendings }

// Finish gives take the runs that the spans of all files make, and returns how many spans were part of none. An error
// starts with a file and a line.
func (i *Importer) Finish(take func(*Run) error) (unused int, err error) {
	unused = len(i.spans.all)
	ids, spansOf := i.spans.group()
	for _, id := range ids {
		spans := spansOf[id]
		run, err := runOfSpans(id, spans, i.Labels)
		if err != nil {
			return 0, err
		}
		if run == nil {
			continue
		}
		if err := take(run); err != nil {
			return 0, fmt.Errorf("%s:%d: %w", spans[0].file, spans[0].line, err)
		}
		for _, s := range spans {
			unused -= 1 + len(s.views)
		}
	}
	return unused, nil
}

func one(run *Run, err error) ([]*Run, error) { return []*Run{run}, err }

// present is whether an object has a key.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}
