package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/mcpcert/mcpcert/certify/generate"
	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// writeWithModel has the configured model write the tasks, and says on stderr what that took.
func (a *app) writeWithModel(ctx context.Context, o generate.Options) (*generate.Result, error) {
	client, err := model.New(a.config.Model)
	if err == nil {
		o.Model, err = a.config.Model.Limits()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; --no-model does without it", err)
	}
	fmt.Fprintf(a.stderr, "Asking %s to write the tasks; --no-model does without it.\n", termtext.Line(o.Model.Name, 100))
	result, err := generate.WithModel(ctx, client, o)
	if err != nil {
		return nil, err
	}
	printModelWork(a.stderr, result)
	return &result.Result, nil
}

func printModelWork(w io.Writer, r *generate.ModelResult) {
	fmt.Fprintf(w, "The model wrote %s (%d at the second try); %d rejected, %d seeded.\n",
		counted(r.Written, "task"), r.Repaired, len(r.Rejected), len(r.Suite.Tasks)-r.Written)
	counts := map[string]int{}
	for _, why := range r.Rejected {
		counts[why]++
	}
	const few = 5
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	for _, why := range reasons[:min(len(reasons), few)] {
		fmt.Fprintf(w, "  %d rejected: %s\n", counts[why], termtext.Line(why, 200))
	}
	if len(reasons) > few {
		fmt.Fprintf(w, "  The rest for %s.\n", counted(len(reasons)-few, "other reason"))
	}
	if r.Trouble != nil {
		fmt.Fprintf(w, "  Not every request was answered: %s\n", termtext.Line(r.Trouble.Error(), 300))
	}
	if r.Loosened > 0 {
		fmt.Fprintf(w, "  Left free, since the prompt does not state the value: %s.\n", counted(r.Loosened, "argument"))
	}
	fmt.Fprintf(w, "That took %s, with %s tokens in and %s out.\n",
		counted(r.Requests, "request"), humanize.Comma(r.Tokens.Input), humanize.Comma(r.Tokens.Output))
}
