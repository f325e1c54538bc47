package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/internal/bench/traffic"
)

// The contenders.
const (
	direct       = "direct"
	nginx        = "nginx"
	reverseProxy = "reverseproxy"
	mcpGo        = "mcp-go"
	cat          = "cat"
	mcpcert      = "mcpcert"
)

type contender struct {
	name   string
	binary string // of an mcpcert
}

// The framings of a scenario.
const (
	plain = "json"
	sse   = "sse"
	stdio = "stdio"
	rest  = "stdio-rest" // start-up and idle memory
)

type scenario struct {
	framing         string
	kb, connections int
}

func (c scenario) String() string {
	switch c.framing {
	case rest:
		return rest
	case stdio:
		return fmt.Sprintf("stdio-%dk", c.kb)
	}
	return fmt.Sprintf("%s-%dk-c%d", c.framing, c.kb, c.connections)
}

func (c scenario) isHTTP() bool { return c.framing == plain || c.framing == sse }

// yardstick is the contender that the others are measured against.
func (c scenario) yardstick() string {
	if c.isHTTP() {
		return nginx
	}
	return cat
}

func scenarios(pattern *regexp.Regexp) (all []scenario) {
	for _, size := range []int{1, 256} {
		all = append(all, scenario{plain, size, 1}, scenario{plain, size, 32}, scenario{sse, size, 1}, scenario{sse, size, 32})
	}
	all = append(all, scenario{stdio, 1, 1}, scenario{stdio, 256, 1}, scenario{rest, 1, 1})
	return slices.DeleteFunc(all, func(c scenario) bool { return !pattern.MatchString(c.String()) })
}

// contest is one scenario, and each contender's scores by round.
type contest struct {
	scenario
	contenders []contender
	scores     map[string][]score
}

func newContest(c scenario, names, binaries []string) *contest {
	others := []string{direct, cat}
	if c.isHTTP() {
		others = []string{direct, nginx, reverseProxy, mcpGo}
	}
	result := &contest{scenario: c, scores: map[string][]score{}}
	for _, name := range others {
		if slices.Contains(names, name) {
			result.contenders = append(result.contenders, contender{name: name})
		}
	}
	for i, binary := range binaries {
		name := mcpcert
		if len(binaries) > 1 {
			name = fmt.Sprintf("%d:%s", i+1, filepath.Base(binary))
		}
		if slices.Contains(names, mcpcert) {
			result.contenders = append(result.contenders, contender{name, binary})
		}
	}
	return result
}

func compareCommand(flags *flag.FlagSet) action {
	everyone := []string{direct, nginx, reverseProxy, mcpGo, cat, mcpcert}
	cases := flags.String("cases", "", "a `regexp` for the cases: {json,sse}-{1,256}k-c{1,32}, stdio-{1,256}k, stdio-rest")
	who := flags.String("contenders", strings.Join(everyone, ","), "the `names` of those that take part")
	rounds := flags.Int("rounds", 3, "how many turns each has at each case")
	length := flags.Duration("time", 800*time.Millisecond, "how long a turn is measured, after its warm-up")
	binaries := flags.String("binary", "", "the `paths` of mcpcert binaries, with commas between (default: build one)")
	return func(ctx context.Context, out io.Writer) error {
		pattern, err := regexp.Compile(*cases)
		if err != nil {
			return err
		}
		names, picked := strings.Split(*who, ","), scenarios(pattern)
		if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(everyone, name) }); i >= 0 {
			return fmt.Errorf("%q is none of the contenders %v", names[i], everyone)
		}
		if len(picked) == 0 || *rounds < 1 {
			return errors.New("-cases and -rounds leave nothing to measure")
		}
		if _, err := findNginx(); err != nil && slices.Contains(names, nginx) && picked[0].isHTTP() {
			return err
		}
		r, err := newRig(*binaries)
		if err != nil {
			return err
		}
		defer r.remove()
		var contests []*contest
		for _, c := range picked {
			contests = append(contests, newContest(c, names, r.binaries))
		}
		if err := r.playRounds(ctx, contests, *rounds, *length); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s. Medians of %d rounds of %v (lowest-highest).\n", machine(), *rounds, *length)
		return report(out, contests)
	}
}

func (r *rig) playRounds(ctx context.Context, contests []*contest, rounds int, length time.Duration) error {
	for round := range rounds {
		for _, c := range contests {
			progress("round %d of %d: %v", round+1, rounds, c.scenario)
			if err := r.play(ctx, c, round, length); err != nil {
				return err
			}
		}
	}
	return nil
}

// play gives each contender a turn. Each round, another goes first.
func (r *rig) play(ctx context.Context, c *contest, round int, length time.Duration) error {
	shared := turn{rig: r, scenario: c.scenario, results: traffic.NewResults(c.kb * kb), length: length}
	if c.isHTTP() {
		upstream, address, err := r.startUpstream(ctx, c.scenario)
		if err != nil {
			return err
		}
		defer upstream.stop()
		shared.upstream = address
	}
	for i := range c.contenders {
		t := shared
		t.contender = c.contenders[(i+round)%len(c.contenders)]
		s, err := t.take(ctx)
		if err != nil {
			return fmt.Errorf("%v, %s: %w", c.scenario, t.contender.name, err)
		}
		c.scores[t.contender.name] = append(c.scores[t.contender.name], s)
	}
	return nil
}
