package ctl

import (
	"cmp"
	"context"
	"flag"
	"net/url"
	"strconv"

	"github.com/springtime/springtime/internal/command/api"
)

func setupLimits(*flag.FlagSet) action {
	return func(ctx context.Context, s *session, operands []string) error {
		if len(operands) > 0 {
			return usagef("unexpected argument %q; limits lists them all", operands[0])
		}
		list, err := get[api.TaskList](ctx, s.client, "tasks", url.Values{"size": {"1"}})
		if err != nil {
			return err
		}
		return cmp.Or(s.printLimits(list.Limits), unhealthy(list.Unhealthy))
	}
}

func (s *session) printLimits(limits []api.Limit) error {
	if s.json {
		return printJSON(s.Stdout, append([]api.Limit{}, limits...))
	}
	rows := [][]string{{"LIMIT", "TASK", "RUNNING", "WAITING", "GROUPS THAT WAIT", "HELD BY"}}
	for _, limit := range limits {
		for _, use := range limit.Tasks {
			var holders []string
			for _, run := range use.Holders {
				holders = append(holders, cmp.Or(run.Key, shardWords(run), "a run")+labelled(" on", run.Replica))
			}
			rows = append(rows, []string{limit.Rule, use.Name, strconv.Itoa(use.Running), strconv.Itoa(use.Waiting), phrase(use.Groups...), phrase(holders...)})
		}
	}
	return printTable(s.Stdout, rows)
}

func limitWaitWords(w api.LimitWait) string {
	if w.Waiting == 0 {
		return ""
	}
	return phrase(strconv.Itoa(w.Waiting)+" waiting for "+w.Rule, labelled("in the groups", phrase(w.Groups...)))
}
