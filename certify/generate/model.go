package generate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/certify/suite"
)

// ModelResult is a suite that a model wrote, and what that took.
type ModelResult struct {
	Result
	// Written tasks are the model's, and Repaired are those of them that took a second try. The rest are seeded.
	Written, Repaired int
	// Rejected says, for each task that the model was asked for in vain, why the last try was not kept.
	Rejected []string
	// Loosened counts the arguments that are not expected, since their prompt does not state them.
	Loosened int
	Requests int // that were answered
	Tokens   model.Usage
	// Trouble is why some request got no answer, or nil.
	Trouble error
}

const (
	requestsAtOnce = 4
	// mostUnanswered is how many requests in a row may fail before no more are sent.
	mostUnanswered = 2 * requestsAtOnce
)

// WithModel has a model write tasks: natural and vague requests, chains and traps. It keeps those that fit the
// schemas, gives the model one chance to mend the others, and fills up with seeded tasks. The model is sent the tools,
// o.Prompts, and the values of the seeded tasks, which may come from o.Recorded and o.Probe.
func WithModel(ctx context.Context, client model.Client, o Options) (*ModelResult, error) {
	seeded, err := Tasks(ctx, o)
	if err != nil {
		return nil, err
	}
	w := newModelWriter(client, o, seeded)
	orders := placeOrders(w.tools, o.Count)
	pending := slices.Clone(orders)
	for round := 0; round < 2 && len(pending) > 0 && !w.stopped; round++ {
		if err := w.askFor(ctx, pending); err != nil {
			return nil, err
		}
		asked := len(pending)
		pending = slices.DeleteFunc(pending, func(order *workOrder) bool { return w.review(ctx, order) })
		w.result.Repaired = round * (asked - len(pending))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, order := range pending {
		w.result.Rejected = append(w.result.Rejected, order.problem)
	}
	return &w.result, w.gather(orders)
}

// modelWriter is one use of a model.
type modelWriter struct {
	client  model.Client
	options Options
	tools   catalog
	seeded  *Result
	known   map[*tool]*knownUse
	prompts map[string]bool // of the tasks that were kept
	stopped bool            // no further request would be answered
	result  ModelResult
}

func newModelWriter(client model.Client, o Options, seeded *Result) *modelWriter {
	w := &modelWriter{client: client, options: o, tools: newCatalog(o), seeded: seeded, prompts: map[string]bool{}}
	w.known = knownUses(w.tools, seeded)
	return w
}

// askFor gives each order the model's try at it, or the reason why there is none.
func (w *modelWriter) askFor(ctx context.Context, orders []*workOrder) error {
	type answer struct {
		orders []*workOrder
		reply  model.Reply
		err    error
	}
	asking, stop := context.WithCancel(ctx)
	defer stop()
	batches, answers := w.pack(orders), make(chan answer)
	go func() {
		var group errgroup.Group
		group.SetLimit(requestsAtOnce)
		for _, batch := range batches {
			group.Go(func() error {
				reply, err := w.client.Ask(asking, batch.request)
				answers <- answer{batch.orders, reply, err}
				return nil
			})
		}
		_ = group.Wait() // each error went with its answer
		close(answers)
	}()
	failures := 0
	for a := range answers {
		if a.err == nil {
			failures = 0
			w.take(a.orders, a.reply)
			continue
		}
		if failures++; !w.stopped {
			w.result.Trouble, w.stopped = a.err, errors.Is(a.err, model.ErrUnusable) || failures >= mostUnanswered
		}
		if w.stopped {
			stop()
		}
	}
	if w.result.Requests == 0 && w.result.Trouble != nil {
		return w.result.Trouble
	}
	return ctx.Err()
}

// gather makes the suite: what the model wrote, then seeded tasks.
func (w *modelWriter) gather(orders []*workOrder) error {
	var all []any
	covered, numbers := map[*tool]bool{}, map[orderKind]int{}
	for _, order := range orders {
		d := order.kept
		if d == nil {
			continue
		}
		numbers[order.kind]++
		d.ID = fmt.Sprintf("model-%s-%d", order.kind, numbers[order.kind])
		if all = append(all, d); d.untried {
			w.result.Untried = append(w.result.Untried, d.ID)
		}
		for _, call := range d.Expect {
			covered[w.tools.find(call.Tool[0])] = true
		}
	}
	w.result.Written = len(all)
	for _, task := range w.standIns(covered, numbers, w.options.Count-len(all)) {
		if all = append(all, task); slices.Contains(w.seeded.Untried, task.ID) {
			w.result.Untried = append(w.result.Untried, task.ID)
		}
	}
	w.result.Skipped = slices.DeleteFunc(w.seeded.Skipped, func(s Skipped) bool {
		t := w.tools.find(s.Tool)
		return t != nil && covered[t]
	})
	w.result.Unset = slices.DeleteFunc(w.seeded.Unset, func(trap suite.Trap) bool { return numbers[orderKind(trap)] > 0 })
	var err error
	w.result.Suite, err = suite.Parse(bytes.NewReader(encode(object{"tasks": all})), "the generated suite")
	return err
}

// standIns picks seeded tasks: the curveballs, one for each tool and each trap that the model missed, and more while
// there is room.
func (w *modelWriter) standIns(covered map[*tool]bool, kinds map[orderKind]int, room int) []*suite.Task {
	picked := map[*suite.Task]bool{}
	for _, task := range w.seeded.Suite.Tasks {
		if len(task.Inject) > 0 {
			picked[task] = true
			room++ // they come on top of the count
			continue
		}
		if kind := orderKind(task.Trap); kind != "" && kinds[kind] == 0 {
			kinds[kind], picked[task] = 1, true
		}
		for _, step := range task.Expect {
			if t := w.tools.find(string(step.Tool[0])); !covered[t] {
				covered[t], picked[task] = true, true
			}
		}
	}
	for _, task := range w.seeded.Suite.Tasks {
		if len(picked) < room && !w.prompts[squash(task.Prompt)] {
			picked[task] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(w.seeded.Suite.Tasks), func(task *suite.Task) bool { return !picked[task] })
}
