package transcript

import (
	"io"
	"iter"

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

// Importer reads runs in every format, and tells the formats apart by their keys.
type Importer struct {
	// Labels are the user's. They come before what a file only implies, such as a model's name for the release.
	Labels telemetry.Labels
}

// Read streams the runs in r. An error starts with name and the line, and ends the stream.
func (i *Importer) Read(r io.Reader, name string) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		tau2 := tau2File{given: i.Labels}
		for o, err := range jsonfile.Objects(r, name, tau2List) {
			var runs []*Run
			if err == nil {
				runs, err = i.take(o, &tau2)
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

func (i *Importer) take(o jsonfile.Object, tau2 *tau2File) ([]*Run, error) {
	if o.List == tau2List {
		return tau2.take(o)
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

func one(run *Run, err error) ([]*Run, error) { return []*Run{run}, err }

// present is whether an object has a key.
type present bool

func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}
