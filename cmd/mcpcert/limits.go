package main

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/internal/moment"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// limitFlags bound what is kept. They override the configuration's keys of the same names.
type limitFlags struct {
	retention retention
	journal   byteSize
}

func (a *app) registerLimits(flags *pflag.FlagSet) {
	a.registerRetention(flags)
	flags.Var(&a.limits.journal, "journal-limit", "the most that the journal may hold (default 1GiB)")
}

func (a *app) registerRetention(flags *pflag.FlagSet) {
	flags.Var(&a.limits.retention, "retention", "how long the store keeps runs, or off (default: as last set, else 30d)")
}

func (l limitFlags) override(c *config) {
	c.Retention, c.JournalLimit = cmp.Or(l.retention, c.Retention), cmp.Or(l.journal, c.JournalLimit)
}

// retention is how long runs are kept. Zero means that nobody said.
type retention time.Duration

const (
	day              = 24 * time.Hour
	defaultRetention = retention(30 * day)
	forever          = retention(math.MaxInt64)
)

func (r *retention) Type() string { return "AGE" }

func (r retention) String() string {
	switch {
	case r == 0:
		return ""
	case r == forever:
		return "off"
	case time.Duration(r)%day == 0:
		return strconv.Itoa(int(time.Duration(r)/day)) + "d"
	}
	return time.Duration(r).String()
}

func (r *retention) Set(text string) error {
	age, ok := moment.Age(text)
	switch {
	case text == "off":
		*r = forever
	case !ok || age <= 0 || strings.HasSuffix(text, "m"): // which may have meant months
		return errors.New("write an age such as 90d or 12h, or off to keep runs for ever")
	default:
		*r = retention(age)
	}
	return nil
}

func (r *retention) DecodeYAML(n *yamlfile.Node) error { return decodeFlag(n, r) }

// byteSize is a number of bytes, written with its unit.
type byteSize int64

func (b *byteSize) Type() string { return "SIZE" }

func (b byteSize) String() string {
	if b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(b))
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 64_000 || size > math.MaxInt64 {
		return errors.New("write a size of 64KB or more, such as 500MB or 2GiB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) DecodeYAML(n *yamlfile.Node) error { return decodeFlag(n, b) }

// decodeFlag reads a key that is written as its flag is.
func decodeFlag(n *yamlfile.Node, into pflag.Value) error {
	if err := into.Set(n.Text); err != nil {
		return n.Errorf("%s: %v", n.Key, err)
	}
	return nil
}
