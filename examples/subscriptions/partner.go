package main

import (
	"context"
	"errors"

	"github.com/springtime/springtime/scheduling"
)

// A Mailer is the client of the partner that delivers mail.
type Mailer interface {
	// Send delivers a text, unless it has delivered one with that id.
	Send(ctx context.Context, id, to, text string) error
}

// ErrBusy is a Mailer's error when the partner asks for a break, as with HTTP status 429.
var ErrBusy = errors.New("the mail partner is busy")

// logMailer writes each mail to the log. Replace it with your partner's client.
type logMailer struct{}

func (logMailer) Send(ctx context.Context, _, _, text string) error {
	scheduling.Logger(ctx).InfoContext(ctx, "mail", "text", text)
	return nil
}
