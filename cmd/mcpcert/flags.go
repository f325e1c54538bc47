package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/telemetry"
)

// labelFlags are the labels that a command gives to what it records, or picks by.
type labelFlags struct {
	telemetry.Labels
	server string
}

func (l *labelFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&l.Agent, "agent", "", "the agent's `NAME`")
	flags.StringVar(&l.Release, "release", "", "the agent's `RELEASE`")
	flags.StringVar(&l.Run, "run", "", "the run's `ID`")
	flags.StringVar(&l.Task, "task", "", "the task's `ID`")
	flags.StringVar(&l.server, "server", "", "the server's `NAME`")
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func choiceVar[T ~string](flags *pflag.FlagSet, value *T, name, usage string, allowed ...T) {
	c := choice[T]{value, allowed}
	flags.Var(c, name, usage+": "+c.list())
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "WORD" }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return fmt.Errorf("must be one of %s", c.list())
	}
	*c.value = T(text)
	return nil
}

func (c choice[T]) list() string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return strings.Join(words, ", ")
}

// format is how a command prints its result.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) register(flags *pflag.FlagSet) {
	*f = formatText
	choiceVar(flags, f, "format", "how to print", formatText, formatJSON)
}

// jsonLines returns an encoder that writes a value a line.
func jsonLines(w io.Writer) *json.Encoder { return termtext.JSONEncoder(w) }
