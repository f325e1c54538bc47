package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/internal/didyoumean"
	"github.com/mcpcert/mcpcert/internal/jsonfile"
)

var runKeys = []string{
	"run", "agent", "release", "task", "prompt", "answer", "messages", "finished", "outcome", "cost", "tags", "time",
	"duration",
}

// runParser walks an object key by key, so that an error can name its own line.
type runParser struct {
	decoder *json.Decoder
	offset  int // of what is being read
	run     Run
}

func newRunParser(o jsonfile.Object) *runParser {
	return &runParser{decoder: json.NewDecoder(bytes.NewReader(o.Text)), run: Run{Line: o.Line}}
}

func parseRun(o jsonfile.Object) (*Run, error) {
	p := newRunParser(o)
	if err := p.parse(); err != nil {
		if syntax := o.SyntaxError(); syntax != nil {
			return nil, syntax
		}
		return nil, o.ErrorAt(p.offset, err)
	}
	if strings.TrimSpace(p.run.Run) == "" {
		return nil, o.ErrorAt(0, errors.New(`"run" is missing or empty: every run object needs an id`))
	}
	return &p.run, nil
}

func (p *runParser) mark() { p.offset = int(p.decoder.InputOffset()) }

func (p *runParser) parse() error {
	if _, err := p.decoder.Token(); err != nil {
		return err
	}
	var seen []string
	for p.decoder.More() {
		p.mark()
		token, err := p.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		switch {
		case slices.Contains(seen, key):
			err = fmt.Errorf("%q is given twice", key)
		case !slices.Contains(runKeys, key):
			err = unknownKey(key)
		case key == "messages":
			err = p.parseMessages()
		default:
			err = p.parseField(key)
		}
		if err != nil {
			return err
		}
		seen = append(seen, key)
	}
	_, err := p.decoder.Token()
	return err
}

func unknownKey(key string) error {
	if meant := didyoumean.Closest(key, runKeys); meant != "" {
		return fmt.Errorf("unknown key %q; did you mean %q?", key, meant)
	}
	return fmt.Errorf(`unknown key %.60q; a run has %s, and anything else can go in "tags"`, key, strings.Join(runKeys, ", "))
}

func (p *runParser) parseField(key string) error {
	var v value
	err := p.decoder.Decode(&v)
	if err != nil || v.absent() {
		return err
	}
	run, object := &p.run, &p.run.Object
	switch key {
	case "run":
		run.Run, err = v.label()
	case "agent":
		run.Agent, err = v.label()
	case "release":
		run.Release, err = v.label()
	case "task":
		run.Task, err = v.label()
	case "prompt":
		object.Prompt, err = v.prose()
	case "answer":
		object.Answer, err = v.prose()
	case "finished":
		object.Finished, err = v.boolean()
	case "outcome":
		object.Passed, err = v.verdict()
	case "cost":
		object.Cost, err = v.cost()
	case "tags":
		object.Tags, err = v.tags()
	case "time":
		object.Time, err = v.moment()
	case "duration":
		object.Duration, err = v.duration()
	}
	if err != nil {
		return fmt.Errorf("%q %w", key, err)
	}
	return nil
}

func (p *runParser) parseMessages() error {
	token, err := p.decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != json.Delim('[') {
		return errors.New(`"messages" must be a list of chat messages`)
	}
	var talk conversation
	for number := 1; p.decoder.More(); number++ {
		p.mark()
		var m message
		if err = p.decoder.Decode(&m); err == nil {
			err = talk.add(&m)
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", number, jsonfile.InPlainWords(err))
		}
	}
	p.run.Object.Messages, p.run.Calls = talk.messages, talk.calls
	_, err = p.decoder.Token()
	return err
}
