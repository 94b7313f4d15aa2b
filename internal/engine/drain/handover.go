package drain

import (
	"context"
	"errors"
	"log/slog"
)

// A handover is Wait's error when other replicas will repeat every run that it cancelled.
type handover struct{ error }

func (h handover) Unwrap() error { return h.error }

// Failure gives what of a shutdown's error should fail the process. A run that is handed
// over is part of any rolling deploy, and loses nothing, so that is only logged.
func Failure(ctx context.Context, err error) error {
	if !errors.As(err, new(handover)) {
		return err
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		slog.WarnContext(ctx, "runs outlasted the grace period, and are left to another replica", "runs", err)
		return nil
	}
	var rest []error
	for _, part := range joined.Unwrap() {
		rest = append(rest, Failure(ctx, part))
	}
	return errors.Join(rest...)
}
