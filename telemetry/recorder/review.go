package recorder

import (
	"encoding/json"
	"fmt"

	"github.com/mcpcert/mcpcert/telemetry"
)

// RedactReview holds the texts of a person's label to the rules for recorded text. They were written to be kept, so
// with capture off they lose only what anonymous capture would take.
func (o *Options) RedactReview(note *telemetry.Note) error {
	if note.Kind != telemetry.NoteReview {
		return nil
	}
	var review telemetry.Review
	if err := json.Unmarshal(note.Body, &review); err != nil {
		return fmt.Errorf("reading a label: %w", err)
	}
	content := o.capturer()
	review.Comment = content.redactor.Text(review.Comment, false)
	for i := range review.Faults {
		review.Faults[i].Message = content.redactor.Text(review.Faults[i].Message, false)
	}
	note.Body = encode(review)
	return nil
}
