package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/model"
	"github.com/mcpcert/mcpcert/telemetry"
)

// BuiltIn is an agent made of a model and the tools of the trial's servers.
type BuiltIn struct {
	Model        *model.Chat
	Instructions string // in place of the default ones
	MaxTurns     int    // the most turns of the model for one message of the user's; 30 if 0
	Version      string // of mcpcert, as the servers are told
}

const defaultTurns = 30

const defaultInstructions = `You are an assistant with tools. Use them to do what the user asks, and nothing beyond it.
Take facts from the user or from a tool's result, and make none up. If a call fails, read the error and try another way.
End by telling the user the result. If something could not be done, say so plainly.`

// Do implements Agent.
func (b BuiltIn) Do(ctx context.Context, trial *Trial) (Outcome, error) {
	// One result may take a quarter of what the model can be sent.
	tools := &toolbox{resultLimit: b.Model.Limits().Input * model.BytesAToken / 4}
	defer tools.close()
	if err := tools.open(ctx, trial.Servers, b.Version); err != nil {
		o := Outcome{Failure: err.Error()}
		if trial.User == nil {
			o.add(telemetry.RoleUser, trial.Prompt)
		}
		return o.unlessInterrupted(ctx, nil)
	}
	instructions := cmp.Or(strings.TrimSpace(b.Instructions), defaultInstructions) + tools.instructions()
	conversation := &model.Conversation{Instructions: instructions}
	o, err := converse(ctx, trial, func(ctx context.Context, o *Outcome) error {
		conversation.Say(o.request())
		return b.work(ctx, conversation, tools, o)
	})
	system := telemetry.Message{Role: telemetry.RoleSystem, Text: telemetry.Text{Text: instructions}}
	o.Messages = slices.Insert(o.Messages, 0, system)
	return o, err
}

// work lets the model call tools until it answers.
func (b BuiltIn) work(ctx context.Context, conversation *model.Conversation, tools *toolbox, o *Outcome) error {
	limit := cmp.Or(b.MaxTurns, defaultTurns)
	for range limit {
		conversation.Tools = tools.offer(ctx)
		turn, err := b.Model.Next(ctx, conversation)
		switch {
		case err != nil && ctx.Err() != nil:
			o.Failure = outOfTime
			return nil //nolint:nilerr // a failed run, not a void trial
		case errors.Is(err, model.ErrContextFull):
			o.Failure = err.Error()
			return nil
		case err != nil:
			return fmt.Errorf("the agent's model: %w", err)
		}
		o.spend(turn.Cost)
		if turn.CutOff || turn.Refused { // half of a call is not to be made
			turn.Calls = nil
		}
		o.add(telemetry.RoleAssistant, withoutReasoning(turn.Text), tools.run(ctx, turn.Calls)...)
		if turn.CutOff {
			o.Failure = "the model's reply was cut off; max_tokens under model: sets its length"
		}
		if len(turn.Calls) == 0 {
			return nil
		}
	}
	o.Failure = fmt.Sprintf("the agent was cut off at its limit of turns (%d); max_turns under run: sets that", limit)
	return nil
}
