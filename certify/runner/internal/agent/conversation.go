package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	outOfTime = "the agent ran out of time"
	maxAnswer = 1 << 20 // bytes
)

// answerer has an agent answer the last message of the outcome, and adds to it what came of that.
type answerer func(ctx context.Context, o *Outcome) error

// converse gives an agent the trial's prompt, or each message of its user.
func converse(ctx context.Context, trial *Trial, answer answerer) (o Outcome, err error) {
	if trial.User != nil {
		err = o.talk(ctx, trial.User, answer)
	} else {
		o.add(telemetry.RoleUser, trial.Prompt)
		err = answer(ctx, &o)
	}
	return o.unlessInterrupted(ctx, err)
}

// unlessInterrupted voids a trial that went wrong because the runner was stopped.
func (o *Outcome) unlessInterrupted(ctx context.Context, err error) (Outcome, error) {
	if (err != nil || o.Failure != "") && errors.Is(ctx.Err(), context.Canceled) {
		o.Failure, err = "", ctx.Err()
	}
	return *o, err
}

func (o *Outcome) talk(ctx context.Context, user *User, answer answerer) error {
	began, limit := time.Now(), cmp.Or(user.MaxTurns, defaultUserTurns)
	var agentTook time.Duration
	for turn := 0; ; turn++ {
		text, last, err := user.next(ctx, o.Messages)
		switch {
		case err != nil && ctx.Err() != nil && agentTook > time.Since(began)/2:
			o.Failure = outOfTime
			return nil
		case err != nil && ctx.Err() != nil:
			return errors.New("the simulated user took most of the trial's time")
		case err != nil:
			return fmt.Errorf("the simulated user: %w", err)
		case text == "", last && turn == limit:
			return nil
		case turn == limit:
			o.Failure = fmt.Sprintf("the conversation was cut off at the user's limit of turns (%d)", limit)
			return nil
		}
		// Words that come with the stop word are still answered: they may be the "yes" that the agent waits for.
		o.add(telemetry.RoleUser, text)
		asked := time.Now()
		if err := answer(ctx, o); err != nil || o.Failure != "" || last {
			return err
		}
		agentTook += time.Since(asked)
	}
}

func (o *Outcome) add(role telemetry.Role, text string, tools ...string) {
	said := telemetry.Text{Cut: len(text) > maxAnswer}
	said.Text = strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxAnswer)], "\uFFFD"))
	if role == telemetry.RoleUser { // the agent is given it from here, so it stays whole
		said = telemetry.Text{Text: text}
	}
	o.Messages = append(o.Messages, telemetry.Message{Role: role, Text: said, Tools: tools})
}

// request is the message that is to be answered.
func (o *Outcome) request() string { return o.Messages[len(o.Messages)-1].Text.Text }

func (o *Outcome) spend(cost *float64) {
	switch {
	case cost == nil:
	case o.Cost == nil:
		o.Cost = new(*cost)
	default:
		*o.Cost += *cost
	}
}
