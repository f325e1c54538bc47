package report

import (
	"context"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

type example struct{}

func (d *Dossier) readExamples(context.Context, telemetry.Store, grade.Grader) error { return nil }
