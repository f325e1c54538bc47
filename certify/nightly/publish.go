package nightly

import "context"

func (w *work) publish(context.Context, *Night) error { return nil }
