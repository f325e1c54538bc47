package sqlite

import (
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/internal/fold"
)

// settleSources gives the runs of a disputed outline the sources of their first calls, of which only the best records
// are stored by now.
func (b *bundler) settleSources(whole *fold.Outline) error {
	if !whole.Disputed {
		return nil
	}
	stored := &arrival{run: whole.ID}
	if err := b.loadOldRows([]*arrival{stored}); err != nil {
		return err
	}
	for i := range stored.old {
		row := &stored.old[i]
		err := b.eachBundle(&row.runRow, func(calls *bundle) error {
			var first telemetry.Call
			if err := calls.next(&first); err != nil {
				return err
			}
			part := whole.Parts[row.owner()]
			part.Recorded.Source = first.Source
			whole.Parts[row.owner()] = part
			return errStopped
		})
		if ignoreStop(err) != nil {
			return err
		}
	}
	_, err := b.saveOutline(whole, stored.old)
	return err
}
