package ctl

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
)

// mostShardsNamed bounds the numbers that are printed for one stage.
const mostShardsNamed = 20

func setupOccurrence(flags *flag.FlagSet) action {
	at := flags.String("at", "", "its logical `time` in the task's zone, such as '2027-03-27 01:00'; the latest by default")
	return func(ctx context.Context, s *session, patterns []string) error {
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		o, err := get[api.Occurrence](ctx, s.client, "occurrence", url.Values{"name": {name}, "at": {*at}})
		if err != nil {
			return err
		}
		if s.json {
			return printJSON(s.Stdout, o)
		}
		s.fact("Scheduled", phrase(clock(o.Scheduled), when(o.Manual, "on request")))
		return printTable(s.Stdout, append([][]string{{"TASK", "STAGE", "SHARDS", "ERROR"}}, chainRows(o, "")...))
	}
}

func chainRows(o api.Occurrence, indent string) [][]string {
	rows := [][]string{{indent + o.Task, string(o.Stage), shardStages(o.Shards), o.Error}}
	for _, follower := range o.Followers {
		rows = append(rows, chainRows(follower, indent+"  ")...)
	}
	return rows
}

// shardStages names the shards in each stage, or counts them where they are many.
func shardStages(shards []api.Stage) string {
	numbers := map[api.Stage][]string{}
	for i, stage := range shards {
		numbers[stage] = append(numbers[stage], strconv.Itoa(i))
	}
	var parts []string
	for _, stage := range slices.Sorted(maps.Keys(numbers)) {
		if n := len(numbers[stage]); n > mostShardsNamed {
			parts = append(parts, fmt.Sprintf("%s: %d shards", stage, n))
		} else {
			parts = append(parts, fmt.Sprintf("%s: %s", stage, strings.Join(numbers[stage], " ")))
		}
	}
	return phrase(parts...)
}

func setupCalendar(flags *flag.FlagSet) action {
	month := flags.String("month", "", "the `month`, such as 2027-03; the present one by default")
	return func(ctx context.Context, s *session, patterns []string) error {
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		m, err := get[api.Month](ctx, s.client, "month", url.Values{"name": {name}, "month": {*month}})
		if err != nil {
			return err
		}
		if s.json {
			return printJSON(s.Stdout, m)
		}
		rows := [][]string{{"DAY (" + m.Zone + ")", "OUTCOME"}}
		for _, day := range slices.Sorted(maps.Keys(m.Days)) {
			rows = append(rows, []string{day, string(m.Days[day])})
		}
		return printTable(s.Stdout, rows)
	}
}
