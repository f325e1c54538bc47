package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

func (t *turn) stdioCommand(ctx context.Context) *exec.Cmd {
	server := []string{t.self, "serve", fmt.Sprint("-kb=", t.scenario.kb)}
	switch {
	case t.recording != nil:
		return t.recording.command(ctx, "proxy", append([]string{"--admin", t.recording.admin, "--"}, server...)...)
	case t.contender.name == cat:
		return program(ctx, "sh", append([]string{"-c", `cat | "$@" | cat`, "sh"}, server...)...)
	}
	return program(ctx, server[0], server[1:]...)
}

// inSession starts the contender, calls use unless it is nil, and ends it. It returns how long the first answer took.
func (t *turn) inSession(ctx context.Context, use func(*process, *traffic.Client) error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, t.length+10*time.Minute)
	defer cancel()
	cmd := t.stdioCommand(ctx)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	client := traffic.Attach(stdin, stdout)
	client.Results = t.results
	began := time.Now()
	p, err := start(cmd)
	if err != nil {
		return 0, err
	}
	err = client.Initialize()
	startup := time.Since(began)
	if err == nil && use != nil {
		if err = client.ListTools(); err == nil {
			err = use(p, client)
		}
	}
	client.Close()
	p.endsWithin(5 * time.Second)
	return startup, p.explain(err)
}

func (t *turn) overStdio(ctx context.Context) (s score, err error) {
	_, err = t.inSession(ctx, func(p *process, client *traffic.Client) (err error) {
		if t.contender.name == direct {
			p = nil
		}
		s, err = t.measure(ctx, p, []*traffic.Client{client})
		return err
	})
	return s, err
}

const (
	starts   = 7
	restTime = 3 * time.Second
)

// atRest measures the memory that is held after one run and a rest, and then start-ups on the same data folder.
func (t *turn) atRest(ctx context.Context) (s score, err error) {
	_, err = t.inSession(ctx, func(p *process, client *traffic.Client) error {
		for n := range traffic.RunLength {
			if _, err := client.Call(n); err != nil {
				return err
			}
		}
		if t.recording != nil {
			time.Sleep(restTime)
		}
		s.idle = p.footprint().memory
		return nil
	})
	times := make([]float64, starts)
	for i := 0; i < starts && err == nil; i++ {
		var took time.Duration
		took, err = t.inSession(ctx, nil)
		times[i] = took.Seconds()
	}
	if s.startup = median(times); err == nil && t.recording != nil {
		err = t.recording.checkCount(ctx, traffic.RunLength)
	}
	return s, err
}
