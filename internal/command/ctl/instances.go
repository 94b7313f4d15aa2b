package ctl

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/springtime/springtime/internal/command/api"
)

func setupInstances(flags *flag.FlagSet) action {
	prefix := flags.String("prefix", "", "only the instances whose key begins with this `text`")
	search := flags.String("find", "", "as -prefix, but for `text` in any letter case; it also tells what became of a key that is gone")
	failed := flags.Bool("failed", false, "only the instances that have failed for good; exit with 1 if there is one")
	byError := flags.Bool("errors", false, "count the failed instances by their errors")
	wanted := declareError(flags)
	most := flags.Int("n", api.MaxPage, "the most instances to list")
	return func(ctx context.Context, s *session, patterns []string) error {
		if err := checkMost(*most); err != nil {
			return err
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		query := url.Values{"name": {name}, "prefix": {*prefix}, "q": {*search}, "error": {*wanted}}
		if *failed || *byError || *wanted != "" {
			query.Set("state", "failed")
		}
		found, err := s.instances(ctx, query, *most)
		if err != nil {
			return err
		}
		if found.More {
			s.warn(fmt.Sprintf("there are more than these %d; raise -n, or give a -prefix", *most))
		}
		if *byError {
			err = s.printErrors(found.Errors)
		} else {
			err = s.printInstances(found)
		}
		if err != nil || !*failed || len(found.Instances) == 0 {
			return err
		}
		return errReported
	}
}

func declareError(flags *flag.FlagSet) *string {
	return flags.String("error", "", "only the failed instances with this `error`, as instances -errors prints it")
}

// instances joins the API's pages into one, until it has the most that are wanted.
func (c *client) instances(ctx context.Context, query url.Values, most int) (all api.InstanceList, _ error) {
	errors := map[string]int{}
	for first := true; first || all.More && len(all.Instances) < most; first = false {
		query.Set("size", strconv.Itoa(min(most-len(all.Instances), api.MaxPage)))
		page, err := get[api.InstanceList](ctx, c, "instances", query)
		if err != nil {
			return all, err
		}
		for _, group := range page.Errors {
			errors[group.Error] += group.Count
		}
		page.Instances, page.Gone = append(all.Instances, page.Instances...), cmp.Or(all.Gone, page.Gone)
		all = page
		query.Set("after", page.Last)
	}
	all.Errors = []api.ErrorGroup{}
	for _, text := range slices.Sorted(maps.Keys(errors)) {
		all.Errors = append(all.Errors, api.ErrorGroup{Error: text, Count: errors[text]})
	}
	slices.SortStableFunc(all.Errors, func(a, b api.ErrorGroup) int { return b.Count - a.Count })
	return all, nil
}

func (s *session) printInstances(page api.InstanceList) error {
	all := []api.Instance{}
	if page.Gone != nil {
		all = append(all, *page.Gone)
	}
	all = append(all, page.Instances...)
	if s.json {
		return printJSON(s.Stdout, all)
	}
	if len(all) == 0 {
		return nil
	}
	rows := [][]string{{"KEY", "STATE", "LAST RUN", "NEXT RUN", "SCHEDULE", "ERROR"}}
	for _, in := range all {
		rows = append(rows, []string{
			in.Key, instanceState(in), ended(in.Last, page.Now), when(!in.Held, relative(in.Next, page.Now)), in.Schedule.String(), cmp.Or(in.Error, in.Last.Error),
		})
	}
	return printTable(s.Stdout, rows)
}

func (s *session) printErrors(groups []api.ErrorGroup) error {
	if s.json {
		return printJSON(s.Stdout, groups)
	}
	rows := [][]string{{"COUNT", "ERROR"}}
	for _, group := range groups {
		rows = append(rows, []string{strconv.Itoa(group.Count), group.Error})
	}
	return printTable(s.Stdout, rows)
}
