package certify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/mcpcert/mcpcert/internal/textfile"
)

const (
	largestCertificate = 64 << 20
	// mostCounted keeps the counts in a file far from overflow, and a test of them from running for ever.
	mostCounted = 1 << 31
)

// ReadBaseline reads a certificate's JSON, to hold a release to it. Errors call it name.
func ReadBaseline(r io.Reader, name string) (*Certificate, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), largestCertificate+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	var c Certificate
	switch err = json.Unmarshal(data, &c); {
	case len(data) > largestCertificate:
		err = fmt.Errorf("it is over %d MB", largestCertificate>>20)
	case c.Schema > schema:
		return nil, fmt.Errorf("%s was made by a newer mcpcert (%q); upgrade to read it", name, c.Version)
	case err == nil:
		err = c.checkAsBaseline()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be a baseline: %w; write one with mcpcert certify --format json", name, err)
	}
	return &c, nil
}

func (c *Certificate) checkAsBaseline() error {
	switch {
	case c.Schema < 1 || c.Agent == "" || c.Release == "":
		return errors.New("it is not a certificate")
	case c.Results == nil:
		return errors.New(`it has no "results"`)
	}
	for _, task := range c.Results.Tasks {
		if task.Runs < 1 || task.Runs > mostCounted {
			return fmt.Errorf("the task %.60q has %d runs", task.Task, task.Runs)
		}
	}
	for name, rate := range c.Results.Rates {
		if s := rate.Other; len(rate.Tasks) != 0 && len(rate.Tasks) != len(c.Results.Tasks) ||
			s.Hits < 0 || s.Hits > s.N || s.N > mostCounted {
			return fmt.Errorf("the results of %.60q do not add up", name)
		}
	}
	for name, m := range c.Metrics {
		if m.N < 0 || m.N > mostCounted || m.Value != nil && *m.Value < 0 {
			return fmt.Errorf("the figures of %.60q are out of range", name)
		}
	}
	return nil
}
