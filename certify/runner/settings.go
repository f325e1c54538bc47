package runner

import (
	"cmp"
	"runtime"
	"time"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// Settings are run: in mcpcert.yaml. A zero field takes its default.
type Settings struct {
	Trials   int           `yaml:"trials"`
	Parallel int           `yaml:"parallel"`
	Timeout  time.Duration `yaml:"timeout"` // of one trial
	Reset    Reset         `yaml:"reset"`
	Fixture  string        `yaml:"fixture"` // a folder that each trial's scratch folder starts as a copy of
	// Distractors are files of tools, each offered as a server that does nothing.
	Distractors yamlfile.OneOrMore[string] `yaml:"distractors"`

	// Of the built-in agent.
	Instructions string `yaml:"instructions"` // a file
	MaxTurns     int    `yaml:"max_turns"`
}

// DecodeYAML implements yamlfile.Decoder.
func (s *Settings) DecodeYAML(n *yamlfile.Node) error {
	type plain Settings
	if err := n.Decode((*plain)(s)); err != nil {
		return err
	}
	for _, entry := range n.Entries {
		value, counts := map[string]int64{
			"trials": int64(s.Trials), "parallel": int64(s.Parallel), "timeout": int64(s.Timeout), "max_turns": int64(s.MaxTurns),
		}[entry.Key]
		if counts && value <= 0 && entry.Value.Kind != yamlfile.Null {
			return entry.Value.MustBe("above 0")
		}
	}
	return nil
}

// Over returns s with what it leaves unsaid taken from base.
func (s Settings) Over(base Settings) Settings {
	s.Trials, s.Parallel = cmp.Or(s.Trials, base.Trials), cmp.Or(s.Parallel, base.Parallel)
	s.Timeout, s.MaxTurns = cmp.Or(s.Timeout, base.Timeout), cmp.Or(s.MaxTurns, base.MaxTurns)
	s.Fixture, s.Instructions = cmp.Or(s.Fixture, base.Fixture), cmp.Or(s.Instructions, base.Instructions)
	if len(s.Reset.Words) == 0 {
		s.Reset = base.Reset
	}
	if len(s.Distractors) == 0 {
		s.Distractors = base.Distractors
	}
	return s
}

func (s Settings) withDefaults() Settings {
	parallel := min(max(runtime.NumCPU(), 4), 8)
	if len(s.Reset.Words) > 0 {
		parallel = 1 // one trial's reset would undo another's work
	}
	return s.Over(Settings{Trials: 1, Parallel: parallel, Timeout: 5 * time.Minute})
}
