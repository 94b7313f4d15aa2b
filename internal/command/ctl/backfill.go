package ctl

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"strconv"
)

// A backfill is the progress of a task's latest.
type backfill struct {
	First     stamp `json:"first"`
	Last      stamp `json:"last"`
	Total     int   `json:"total"`
	Done      int   `json:"done"`
	Failed    int   `json:"failed"`
	Active    bool  `json:"active"`
	Cancelled bool  `json:"cancelled"`
}

func (b backfill) String() string {
	state := "finished"
	switch {
	case b.Total == 0:
		return ""
	case b.Cancelled:
		state = "cancelled"
	case b.Active:
		state = "under way"
	}
	return fmt.Sprintf("%s, %d of %d done, %d failed", state, b.Done, b.Total, b.Failed)
}

// covers reports whether b may be the backfill that was asked for those times.
func (b backfill) covers(times []stamp) bool {
	early, ok := b.First.until(times[0])
	late, _ := times[len(times)-1].until(b.Last)
	return ok && early >= 0 && late >= 0
}

func setupBackfill(flags *flag.FlagSet) action {
	request := control{Verb: "backfill"}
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
			r.said = "Would backfill " + request.subject() + ": " + occurrences(r.Times)
			for _, t := range r.Times {
				r.lines = append(r.lines, t.clock())
			}
			return nil
		})
	}
}

func (s *session) previewBackfill(ctx context.Context, r *result, c control) error {
	query := url.Values{"name": {c.Task}, "from": {c.From}, "to": {c.To}, "onlyMissing": {strconv.FormatBool(c.OnlyMissing)}}
	if c.Key != nil {
		query.Set("key", *c.Key)
	}
	answer, err := get[struct{ Times []stamp }](ctx, s.client, "backfill", query)
	r.Times, r.said = answer.Times, "Nothing to backfill for "+c.subject()
	return err
}

func occurrences(times []stamp) string {
	if len(times) == 1 {
		return "1 occurrence, " + times[0].clock()
	}
	return fmt.Sprintf("%d occurrences, from %s to %s", len(times), times[0].clock(), times[len(times)-1].clock())
}

func (s *session) backfill(ctx context.Context, r *result, request control, w waiting) error {
	before, err := s.progress(ctx, request)
	if err == nil {
		err = s.post(ctx, request)
	}
	r.said = "Asked for a backfill of " + request.subject() + ": " + occurrences(r.Times)
	if err != nil || !w.wanted() {
		return err
	}
	var b backfill
	err = w.poll(ctx, s, request, func(t task) (bool, error) {
		// Another replica may answer, and still show the backfill before this one.
		b = t.Backfill
		if b.covers(r.Times) && !b.Active && (b != before.Backfill || t.Runs > before.Runs) {
			return true, nil
		}
		return false, lostTask(before, t)
	})
	if err != nil {
		return exitf(exitUnknown, "the backfill was asked for, but its result is not known: %w", err)
	}
	r.Backfill, r.said = &b, "Backfill of "+request.subject()+": "+b.String()
	if b.Failed > 0 || b.Cancelled {
		return errors.New(b.String())
	}
	return nil
}

func (s *session) cancelBackfill(ctx context.Context, r *result, key *string) error {
	request := control{Verb: "cancelBackfill", Task: r.Task, Key: key}
	t, err := s.progress(ctx, request)
	if err != nil {
		return err
	}
	r.said = "Cancelled the backfill of " + request.subject()
	if !t.Backfill.Active {
		r.said = "No backfill of " + request.subject() + " was seen to be under way"
	}
	// It is sent either way, since this replica may not have heard of a backfill yet.
	return s.post(ctx, request)
}
