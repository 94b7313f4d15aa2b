package ctl

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strconv"

	"github.com/springtime/springtime/internal/command/api"
)

// covers reports whether b may be the backfill that was asked for those times.
func covers(b api.Backfill, times []api.Time) bool {
	return !b.First.IsZero() && !b.First.After(times[0].Time) && !b.Last.Before(times[len(times)-1].Time)
}

func setupBackfill(flags *flag.FlagSet) action {
	request := api.Command{Verb: api.StartBackfill}
	flags.StringVar(&request.From, "from", "", "where to begin: "+rangeHelp)
	flags.StringVar(&request.To, "to", "", "where to end: "+rangeHelp)
	flags.BoolVar(&request.OnlyMissing, "only-missing", false, "leave out the occurrences that have a success in the history")
	declareKey(flags, &request)
	dryRun := flags.Bool("dry-run", false, "list the occurrences, and run none")
	cancel := flags.Bool("cancel", false, "give up what is left of the backfill under way")
	var w waiting
	w.declare(flags, "backfill")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		switch err := w.check(); {
		case err != nil:
			return err
		case *cancel && (request.From+request.To != "" || request.OnlyMissing || *dryRun || w.wanted()):
			return usagef("-cancel gives up all that is left, at once; remove the other flags")
		case *cancel:
			return s.controlEach(ctx, "cancel the backfill of", patterns, *yes, func(r *result) error { return s.cancelBackfill(ctx, r, request.Key) })
		case request.From == "" || request.To == "":
			return usagef("no range is given; add -from and -to, as in -from 2027-03-01 -to 2027-03-07")
		}
		return s.controlEach(ctx, "backfill", patterns, *yes || *dryRun, func(r *result) error {
			request.Task = r.Task
			if err := s.previewBackfill(ctx, r, request); err != nil || len(r.Times) == 0 {
				return err
			}
			if !*dryRun {
				return s.backfill(ctx, r, request, w)
			}
			r.said = "Would backfill " + subjectOf(request) + ": " + occurrences(r.Times)
			for _, t := range r.Times {
				r.lines = append(r.lines, clock(t))
			}
			return nil
		})
	}
}

func (s *session) previewBackfill(ctx context.Context, r *result, c api.Command) error {
	query := queryFor(c)
	query["from"], query["to"], query["onlyMissing"] = []string{c.From}, []string{c.To}, []string{strconv.FormatBool(c.OnlyMissing)}
	answer, err := get[api.BackfillPreview](ctx, s.client, "backfill", query)
	r.Times, r.said = answer.Times, "Nothing to backfill for "+subjectOf(c)
	return err
}

func occurrences(times []api.Time) string {
	if len(times) == 1 {
		return "1 occurrence, " + clock(times[0])
	}
	return fmt.Sprintf("%d occurrences, from %s to %s", len(times), clock(times[0]), clock(times[len(times)-1]))
}

func (s *session) backfill(ctx context.Context, r *result, request api.Command, w waiting) error {
	before, err := s.progress(ctx, request)
	if err == nil {
		err = s.post(ctx, request)
	}
	r.said = "Asked for a backfill of " + subjectOf(request) + ": " + occurrences(r.Times)
	if err != nil || !w.wanted() {
		return err
	}
	var b api.Backfill
	err = w.poll(ctx, s, request, func(t api.Task) (bool, error) {
		// Another replica may answer, and still show the backfill before this one.
		b = t.Backfill
		if covers(b, r.Times) && !b.Active && (b != before.Backfill || t.Runs > before.Runs) {
			return true, nil
		}
		return false, lostTask(before, t)
	})
	if err != nil {
		return exitf(exitUnknown, "the backfill was asked for, but its result is not known: %w", err)
	}
	r.Backfill, r.said = &b, "Backfill of "+subjectOf(request)+": "+backfillWords(b)
	if b.Failed > 0 || b.Cancelled {
		return errors.New(backfillWords(b))
	}
	return nil
}

func (s *session) cancelBackfill(ctx context.Context, r *result, key *string) error {
	request := api.Command{Verb: api.CancelBackfill, Task: r.Task, Key: key}
	t, err := s.progress(ctx, request)
	if err != nil {
		return err
	}
	r.said = "Cancelled the backfill of " + subjectOf(request)
	if !t.Backfill.Active {
		r.said = "No backfill of " + subjectOf(request) + " was seen to be under way"
	}
	// It is sent either way, since this replica may not have heard of a backfill yet.
	return s.post(ctx, request)
}
