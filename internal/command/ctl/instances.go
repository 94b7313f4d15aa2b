package ctl

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

// An instance is what the command uses of the API's instance. Like a task, it keeps its JSON.
type instance struct {
	raw json.RawMessage

	Key, State, Error string
	Schedule          schedule
	Next, Failed      stamp
	Last              record
	History           []record
	Backfill          backfill
	Runs              int64
}

func (in *instance) UnmarshalJSON(data []byte) error {
	type fields instance
	in.raw = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(in))
}

func (in instance) MarshalJSON() ([]byte, error) { return in.raw, nil }

type instancePage struct {
	Now       stamp
	Instances []instance
	More      bool
}

func setupInstances(flags *flag.FlagSet) action {
	prefix := flags.String("prefix", "", "only the instances whose key begins with this `text`")
	failed := flags.Bool("failed", false, "only the instances that have failed for good; exit with 1 if there is one")
	most := flags.Int("n", maxPage, "the most instances to list")
	return func(ctx context.Context, s *session, patterns []string) error {
		if err := checkMost(*most); err != nil {
			return err
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		query := url.Values{"name": {name}, "prefix": {*prefix}}
		if *failed {
			query.Set("state", "failed")
		}
		found, err := s.instances(ctx, query, *most)
		if err != nil {
			return err
		}
		if found.More {
			s.warn(fmt.Sprintf("there are more than these %d; raise -n, or give a -prefix", *most))
		}
		if err := s.printInstances(found); err != nil || !*failed || len(found.Instances) == 0 {
			return err
		}
		return errReported
	}
}

func (c *client) instance(ctx context.Context, name, key string) (instance, error) {
	return get[instance](ctx, c, "instance", url.Values{"name": {name}, "key": {key}})
}

// progress reads what a control is of. An instance is given as the part of a task that a wait looks at.
func (c *client) progress(ctx context.Context, of control) (task, error) {
	if of.Key == nil {
		return c.task(ctx, of.Task)
	}
	in, err := c.instance(ctx, of.Task, *of.Key)
	return task{State: in.State, Failed: in.Failed, Last: in.Last, History: in.History, Backfill: in.Backfill, Runs: in.Runs}, err
}

// instances joins the API's pages into one.
func (c *client) instances(ctx context.Context, query url.Values, most int) (all instancePage, _ error) {
	for {
		query.Set("size", strconv.Itoa(min(most-len(all.Instances), maxPage)))
		page, err := get[instancePage](ctx, c, "instances", query)
		all = instancePage{page.Now, append(all.Instances, page.Instances...), page.More}
		if err != nil || !page.More || len(page.Instances) == 0 || len(all.Instances) >= most {
			return all, err
		}
		query.Set("after", all.Instances[len(all.Instances)-1].Key)
	}
}

func (s *session) printInstances(page instancePage) error {
	if s.json {
		return printJSON(s.Stdout, append([]instance{}, page.Instances...))
	}
	if len(page.Instances) == 0 {
		return nil
	}
	rows := [][]string{{"KEY", "STATE", "LAST RUN", "NEXT RUN", "SCHEDULE", "ERROR"}}
	for _, in := range page.Instances {
		rows = append(rows, []string{
			in.Key, in.State, in.Last.ended(page.Now), in.Next.relative(page.Now), in.Schedule.String(), cmp.Or(in.Error, in.Last.Error),
		})
	}
	return printTable(s.Stdout, rows)
}
