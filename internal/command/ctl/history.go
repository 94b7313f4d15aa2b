package ctl

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

const rangeHelp = "a date, which stands for that whole day in the task's zone, or a `time` such as '2027-03-27 14:30' or now"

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
	outcome := flags.String("outcome", "", "only the runs with this `outcome`: succeeded, failed, panicked, timedOut, interrupted, crashed, snoozed or dropped")
	key := flags.String("key", "", "only the runs of the instance with this `key`, which may be gone")
	most := flags.Int("n", api.MaxPage, "the most records to list")
	return func(ctx context.Context, s *session, patterns []string) error {
		if err := checkMost(*most); err != nil {
			return err
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		var records []api.Record
		if *from+*to+*outcome+*key == "" && *most <= api.MaxPage {
			records, err = s.latest(ctx, name, *most)
		} else {
			records, err = s.search(ctx, url.Values{"name": {name}, "from": {*from}, "to": {*to}, "outcome": {*outcome}, "key": {*key}}, *most)
		}
		if err != nil {
			return err
		}
		return s.printHistory(records)
	}
}

// latest reads the short history, which has the order in which runs ended.
func (s *session) latest(ctx context.Context, name string, most int) ([]api.Record, error) {
	t, err := s.task(ctx, name)
	if t.HistoryError != "" {
		err = exitf(exitUnreachable, "the history of %q could not be read: %s", t.Name, t.HistoryError)
	}
	records := latestFirst(t.Records())
	return records[:min(len(records), most)], err
}

func latestFirst(records []api.Record) []api.Record {
	records = slices.Clone(records)
	slices.Reverse(records)
	return records
}

// search reads the long history, which has the order of logical times.
func (s *session) search(ctx context.Context, query url.Values, most int) (records []api.Record, _ error) {
	for {
		query.Set("size", strconv.Itoa(min(most-len(records), api.MaxPage)))
		page, err := get[api.History](ctx, s.client, "history", query)
		records = append(records, page.Records...)
		if err != nil || page.Next == "" || len(page.Records) == 0 {
			return records, err
		}
		if len(records) >= most {
			s.warn(fmt.Sprintf("there are more than these %d; raise -n, or narrow the range", most))
			return records, nil
		}
		query.Set("page", page.Next)
	}
}

func (s *session) printHistory(records []api.Record) error {
	if s.json {
		return printJSON(s.Stdout, append([]api.Record{}, records...))
	}
	rows := [][]string{{"SCHEDULED", "STARTED", "TOOK", "OUTCOME", "DETAIL"}}
	for _, r := range records {
		row := []string{clock(r.Scheduled), clock(r.Start), r.DurationMS.String(), string(r.Outcome), phrase(attemptWords(r.Run), r.Error)}
		if r.Outcome == scheduling.OutcomeCrashed {
			row[2] = "" // Nobody saw it end.
		}
		if r.Outcome == scheduling.OutcomeDropped {
			row = []string{clock(r.Scheduled), "", "", string(r.Outcome), phrase(fmt.Sprintf("%d not run: %s", r.Count, r.Reason), attemptWords(r.Run), r.Error)}
		}
		rows = append(rows, row)
	}
	return printTable(s.Stdout, rows)
}
