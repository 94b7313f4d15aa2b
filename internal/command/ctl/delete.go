package ctl

import (
	"context"
	"flag"
	"fmt"
)

func setupDelete(flags *flag.FlagSet) action {
	request := control{Verb: "deleteAll"}
	declareKey(flags, &request)
	flags.StringVar(&request.Prefix, "prefix", "", "the instances whose key begins with this `text`")
	flags.BoolVar(&request.OnlyFailed, "failed", false, "only the instances that have failed for good")
	flags.BoolVar(&request.All, "all", false, "every instance")
	yes := declareRemoval(flags, &request)
	return func(ctx context.Context, s *session, patterns []string) error {
		if count(request.Key != nil, request.Prefix != "" || request.OnlyFailed, request.All) != 1 {
			return usagef("say which instances: give -key, or -prefix and -failed as you need them, or -all")
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		request.Task = name
		return s.doEach("delete", []string{name}, func(r *result) error {
			if request.Key != nil {
				r.said = "Deleted " + request.subject()
				return s.post(ctx, control{Verb: "delete", Task: name, Key: request.Key})
			}
			if err := s.confirmRemoval(*yes, "delete "+request.selection()); err != nil {
				return err
			}
			return s.sendBulk(ctx, r, request, "Deleted")
		})
	}
}

// setupForget takes a name as it is, since what is stored under it need not be listed.
func setupForget(flags *flag.FlagSet) action {
	request := control{Verb: "forget"}
	flags.Func("prefix", "only the instances whose key begins with this `text`", func(prefix string) error {
		// An empty variable in a script must not turn this into forgetting the whole name.
		request.Verb, request.Prefix = "forgetInstances", prefix
		return nil
	})
	yes := declareRemoval(flags, &request)
	return func(ctx context.Context, s *session, names []string) error {
		switch {
		case len(names) > 1:
			return usagef("%d names are given; forget one at a time", len(names))
		case request.Verb != "forget" && request.Prefix == "":
			return usagef("-prefix is empty; give one, or use delete -all")
		}
		// The read also follows any redirect, which would turn the control into a GET.
		if _, err := s.task(ctx, names[0]); err != nil && !isNotFound(err) {
			return err
		}
		request.Task = names[0]
		return s.doEach("forget", names, func(r *result) error { return s.forget(ctx, r, request, *yes) })
	}
}

func (s *session) forget(ctx context.Context, r *result, request control, yes bool) error {
	if request.Prefix != "" {
		if err := s.confirmRemoval(yes, "delete "+request.selection()+", and every record of them"); err != nil {
			return err
		}
		return s.sendBulk(ctx, r, request, "Forgot")
	}
	if err := s.confirmRemoval(yes, "delete all that is stored under "+request.Task); err != nil {
		return err
	}
	r.said = "Nothing is stored under " + request.Task + " now"
	_, err := s.postLong(ctx, request)
	return err
}

func declareRemoval(flags *flag.FlagSet, request *control) (yes *bool) {
	flags.StringVar(&request.Timeout, "timeout", "", "stop after this `duration`, and say how far it came")
	return flags.Bool("yes", false, "do not ask")
}

func (s *session) confirmRemoval(yes bool, what string) error {
	if yes {
		return nil
	}
	return s.ask("Really "+printable(what)+"?", "nobody confirmed, so nothing was deleted; add -yes")
}

// selection says which instances a control of many is of.
func (c control) selection() string {
	text := "every instance of " + c.Task
	if c.OnlyFailed {
		text = "every failed instance of " + c.Task
	}
	if c.Prefix != "" {
		text += fmt.Sprintf(" whose key begins with %q", c.Prefix)
	}
	return text
}

// sendBulk sends a control of many instances, and says how many it reached.
func (s *session) sendBulk(ctx context.Context, r *result, request control, done string) (err error) {
	request.Task = r.Task
	r.Count, err = s.postLong(ctx, request)
	switch {
	case r.Count == nil:
		return err
	case err != nil:
		return fmt.Errorf("it stopped after %s: %w", instanceCount(*r.Count), err)
	}
	r.said = done + " " + instanceCount(*r.Count) + " of " + r.Task
	return nil
}

func instanceCount(n int) string {
	if n == 1 {
		return "1 instance"
	}
	return fmt.Sprintf("%d instances", n)
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
