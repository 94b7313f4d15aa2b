package ctl

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/declare/tag"
)

// A result is what became of a control on one task.
type result struct {
	Task  string `json:"task"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	// Run is the run that was waited for.
	Run *api.Record `json:"run,omitempty"`
	// Count is how many instances a control of many has reached.
	Count *int `json:"count,omitempty"`
	// Times are those of a backfill, and Backfill how it ended, if that was waited for.
	Times    []api.Time    `json:"times,omitempty"`
	Backfill *api.Backfill `json:"backfill,omitempty"`

	// Passed is what a resume found.
	Passed *api.ResumePreview `json:"passed,omitempty"`
	// said is the line for a person, if the control worked, and lines go below it.
	said  string
	lines []string
}

func declareYes(flags *flag.FlagSet) *bool {
	return flags.Bool("yes", false, "do not ask when several tasks match")
}

func declareKey(flags *flag.FlagSet, request *api.Command) {
	flags.Func("key", "only the instance with this `key`, of a method of instances", func(key string) error {
		request.Key = &key
		return nil
	})
}

// controlEach calls do for each task that the patterns stand for, once that is confirmed.
// A failure on one task does not keep the control from the others.
func (s *session) controlEach(ctx context.Context, verb string, patterns []string, yes bool, do func(*result) error) error {
	names, err := s.findControlled(ctx, patterns)
	if err == nil && !yes {
		err = s.confirm(verb, patterns, names)
	}
	if err != nil {
		return err
	}
	return s.doEach(verb, names, do)
}

// doEach calls do for each name, and reports the results.
func (s *session) doEach(verb string, names []string, do func(*result) error) error {
	code, results := exitOK, make([]result, len(names))
	for i, name := range names {
		r := &results[i]
		r.Task = name
		err := do(r)
		code, r.OK = max(code, exitCode(err)), err == nil
		if !r.OK {
			r.Error = err.Error()
			s.warn(fmt.Sprintf("%s %s: %v", verb, printable(name), err))
		} else if !s.json {
			fmt.Fprintln(s.Stdout, printable(r.said))
			for _, line := range r.lines {
				fmt.Fprintln(s.Stdout, "  "+printable(line))
			}
		}
	}
	if s.json {
		if err := printJSON(s.Stdout, results); err != nil {
			return err
		}
	}
	if code != exitOK {
		return exitError{code, errReported}
	}
	return nil
}

// plainControl makes the command for a verb that takes nothing but a task.
func plainControl(verb api.Verb, done string) func(*flag.FlagSet) action {
	return func(flags *flag.FlagSet) action { return sendEach(flags, &api.Command{Verb: verb}, done) }
}

func setupCancel(flags *flag.FlagSet) action {
	yes := flags.Bool("yes", false, "do not ask")
	return func(ctx context.Context, s *session, patterns []string) error {
		names, err := s.findControlled(ctx, patterns)
		if err == nil && !*yes {
			question := fmt.Sprintf("Really cancel %s? Only a restart undoes that.", printable(strings.Join(names, ", ")))
			err = s.ask(question, "nobody confirmed, so nothing was cancelled; add -yes")
		}
		if err != nil {
			return err
		}
		return s.doEach("cancel", names, func(r *result) error {
			r.said = "Cancelled " + r.Task + " in the process that answered"
			return s.post(ctx, api.Command{Verb: api.Cancel, Task: r.Task})
		})
	}
}

func setupPause(flags *flag.FlagSet) action {
	request := &api.Command{Verb: api.Pause}
	flags.StringVar(&request.Reason, "reason", "", "why, for whoever finds the task paused")
	declareKey(flags, request)
	return sendEach(flags, request, "Paused")
}

func setupResume(flags *flag.FlagSet) action {
	request := api.Command{Verb: api.Resume}
	declareKey(flags, &request)
	catchUp := flags.Bool("catch-up", false, "treat the pause as downtime, so that what it passed over runs as misfire says")
	dryRun := flags.Bool("dry-run", false, "say how many occurrences have passed, and change nothing")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		if *catchUp {
			request.Verb = api.ResumeAndCatchUp
		}
		return s.controlEach(ctx, "resume", patterns, *yes || *dryRun, func(r *result) error {
			request.Task = r.Task
			// Someone who may resume an instance need not be allowed to read it.
			passed, err := get[api.ResumePreview](ctx, s.client, "resume", queryFor(request))
			if err == nil && (*dryRun || passed.Passed+passed.Due > 0) {
				r.Passed, r.lines = &passed, []string{passed.Words}
			}
			if *dryRun {
				r.said = "Would resume " + subjectOf(request)
				return err
			}
			r.said = "Resumed " + subjectOf(request) + when(*catchUp, ", catching up")
			return s.post(ctx, request)
		})
	}
}

// sendEach makes the action that sends request, as the flags leave it, to each task.
func sendEach(flags *flag.FlagSet, request *api.Command, done string) action {
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		return s.controlEach(ctx, string(request.Verb), patterns, *yes, func(r *result) error {
			request.Task = r.Task
			r.said = done + " " + subjectOf(*request)
			return s.post(ctx, *request)
		})
	}
}

func setupReschedule(flags *flag.FlagSet) action {
	keys := map[string]string{}
	for _, key := range tag.TriggerKeys() {
		flags.Func(key, "the `value` of the tag key "+key, func(value string) error {
			keys[key] = value
			return nil
		})
	}
	dryRun := flags.Bool("dry-run", false, "say what the schedule means, and change nothing")
	yes := declareYes(flags)
	return func(ctx context.Context, s *session, patterns []string) error {
		if keys[tag.Cron]+keys[tag.RRule]+keys[tag.FixedRate]+keys[tag.FixedDelay] == "" {
			return usagef("no schedule is given; add -cron, -rrule, -fixedRate or -fixedDelay")
		}
		return s.controlEach(ctx, "reschedule", patterns, *yes || *dryRun, func(r *result) error {
			meaning, err := s.preview(ctx, r.Task, keys)
			if err != nil || *dryRun {
				r.said = "Would reschedule " + r.Task + ": " + meaning
				return err
			}
			r.said = "Rescheduled " + r.Task + ": " + meaning
			return s.post(ctx, api.Command{Verb: api.Reschedule, Task: r.Task, Schedule: keys})
		})
	}
}

// preview says in words what a schedule would mean for a task.
func (s *session) preview(ctx context.Context, name string, keys map[string]string) (string, error) {
	query := url.Values{"name": {name}}
	for key, value := range keys {
		query.Set(key, value)
	}
	answer, err := get[api.SchedulePreview](ctx, s.client, "preview", query)
	next := "never"
	if answer.AtOnce {
		next = "at once"
	} else if len(answer.Next) > 0 {
		next = clock(answer.Next[0])
	}
	return fmt.Sprintf("%v; next run %s", answer.Schedule, next), err
}
