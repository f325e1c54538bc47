package main

import (
	"context"
	"errors"

	"github.com/mcpcert/mcpcert/telemetry"
)

// openStore opens the store for a command that reads, after shipping what waits in the journal.
func (a *app) openStore(context.Context) (telemetry.Store, error) {
	return nil, errors.New("no store")
}
