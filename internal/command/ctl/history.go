package ctl

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

const (
	maxPage   = 100
	rangeHelp = "a date, which stands for that whole day in the task's zone, or a `time` such as '2027-03-27 14:30' or now"
)

// checkMost checks the flag -n of a command that lists.
func checkMost(most int) error {
	if most < 1 {
		return usagef("-n %d would list nothing; use 1 or more", most)
	}
	return nil
}

func setupHistory(flags *flag.FlagSet) action {
	from := flags.String("from", "", "only the runs scheduled from "+rangeHelp)
	to := flags.String("to", "", "only the runs scheduled up to "+rangeHelp)
	outcome := flags.String("outcome", "", "only the runs with this `outcome`: succeeded, failed, panicked, timedOut, interrupted, crashed or dropped")
	most := flags.Int("n", maxPage, "the most records to list")
	return func(ctx context.Context, s *session, patterns []string) error {
		if err := checkMost(*most); err != nil {
			return err
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		var records []record
		if *from+*to+*outcome == "" && *most <= maxPage {
			records, err = s.latest(ctx, name, *most)
		} else {
			records, err = s.search(ctx, url.Values{"name": {name}, "from": {*from}, "to": {*to}, "outcome": {*outcome}}, *most)
		}
		if err != nil {
			return err
		}
		return s.printHistory(records)
	}
}

// latest reads the short history, which has the order in which runs ended.
func (s *session) latest(ctx context.Context, name string, most int) ([]record, error) {
	t, err := s.task(ctx, name)
	if t.HistoryError != "" {
		err = exitf(exitUnreachable, "the history of %q could not be read: %s", t.Name, t.HistoryError)
	}
	records := slices.Clone(t.records())
	slices.Reverse(records)
	return records[:min(len(records), most)], err
}

// search reads the long history, which has the order of logical times.
func (s *session) search(ctx context.Context, query url.Values, most int) (records []record, _ error) {
	for {
		query.Set("size", strconv.Itoa(min(most-len(records), maxPage)))
		page, err := get[struct {
			Records []record
			Next    string
		}](ctx, s.client, "history", query)
		if records = append(records, page.Records...); err != nil || page.Next == "" || len(page.Records) == 0 {
			return records, err
		}
		if len(records) >= most {
			s.warn(fmt.Sprintf("there are more than these %d; raise -n, or narrow the range", most))
			return records, nil
		}
		query.Set("page", page.Next)
	}
}

func (s *session) printHistory(records []record) error {
	if s.json {
		return printJSON(s.Stdout, append([]record{}, records...))
	}
	rows := [][]string{{"SCHEDULED", "STARTED", "TOOK", "OUTCOME", "DETAIL"}}
	for _, r := range records {
		row := []string{r.Scheduled.clock(), r.Start.clock(), span(r.DurationMS.duration()), r.Outcome, phrase(r.attempt(), r.Error)}
		if r.Outcome == "dropped" {
			row = []string{r.Scheduled.clock(), "", "", r.Outcome, phrase(fmt.Sprintf("%d not run: %s", r.Count, r.Reason), r.attempt(), r.Error)}
		}
		rows = append(rows, row)
	}
	return printTable(s.Stdout, rows)
}
