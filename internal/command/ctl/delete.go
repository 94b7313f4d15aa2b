package ctl

import (
	"context"
	"flag"

	"github.com/springtime/springtime/internal/command/api"
)

func setupDelete(flags *flag.FlagSet) action {
	request := api.Command{Verb: api.DeleteAll}
	declareKey(flags, &request)
	flags.StringVar(&request.Prefix, "prefix", "", "the instances whose key begins with this `text`")
	flags.BoolVar(&request.OnlyFailed, "failed", false, "only the instances that have failed for good")
	flags.BoolVar(&request.All, "all", false, "every instance")
	wanted := declareError(flags)
	yes := declareRemoval(flags, &request)
	return func(ctx context.Context, s *session, patterns []string) error {
		if count(request.Key != nil, request.Prefix != "" || request.OnlyFailed || *wanted != "", request.All) != 1 {
			return usagef("say which instances: give -key, or -prefix, -failed and -error as you need them, or -all")
		}
		name, err := s.findOne(ctx, patterns)
		if err != nil {
			return err
		}
		request.Task = name
		return s.doEach("delete", []string{name}, func(r *result) error {
			switch {
			case request.Key != nil:
				r.said = "Deleted " + subjectOf(request)
				return s.post(ctx, api.Command{Verb: api.Delete, Task: name, Key: request.Key})
			case *wanted != "":
				return s.deleteByError(ctx, r, request.Prefix, *wanted, *yes)
			}
			if err := s.confirmMany(ctx, &request, *yes, ""); err != nil {
				return err
			}
			return s.sendMany(ctx, r, "Deleted", request)
		})
	}
}

func (s *session) deleteByError(ctx context.Context, r *result, prefix, wanted string, yes bool) error {
	commands, count, err := s.commandsByError(ctx, api.Delete, r.Task, prefix, wanted)
	if err != nil {
		return err
	}
	if err := s.confirmRemoval(yes || count == 0, "delete "+instanceCount(count)+" of "+r.Task+" with that error"); err != nil {
		return err
	}
	return s.sendMany(ctx, r, "Deleted", commands...)
}

// setupForget takes a name as it is, since what is stored under it need not be listed.
func setupForget(flags *flag.FlagSet) action {
	request := api.Command{Verb: api.Forget}
	flags.Func("prefix", "only the instances whose key begins with this `text`", func(prefix string) error {
		// An empty variable in a script must not turn this into forgetting the whole name.
		request.Verb, request.Prefix = api.ForgetInstances, prefix
		return nil
	})
	yes := declareRemoval(flags, &request)
	return func(ctx context.Context, s *session, names []string) error {
		switch {
		case len(names) > 1:
			return usagef("%d names are given; forget one at a time", len(names))
		case request.Verb != api.Forget && request.Prefix == "":
			return usagef("-prefix is empty; give one, or use delete -all")
		}
		// The read also follows any redirect, which would turn the control into a GET.
		stored, err := s.task(ctx, names[0])
		if err != nil && !isNotFound(err) {
			return err
		}
		request.Task = names[0]
		return s.doEach("forget", names, func(r *result) error { return s.forget(ctx, r, request, stored.Instances, *yes) })
	}
}

func (s *session) forget(ctx context.Context, r *result, request api.Command, hasInstances, yes bool) (err error) {
	switch {
	case request.Prefix != "":
		if err := s.confirmMany(ctx, &request, yes, ", and every record of them"); err != nil {
			return err
		}
		return s.sendMany(ctx, r, "Forgot", request)
	case hasInstances:
		err = s.confirmMany(ctx, &request, yes, ", and all else that is stored under its name")
	default:
		err = s.confirmRemoval(yes, "delete all that is stored under "+request.Task)
	}
	if err != nil {
		return err
	}
	r.said = "Nothing is stored under " + request.Task + " now"
	_, err = s.postLong(ctx, request)
	return err
}

func declareRemoval(flags *flag.FlagSet, request *api.Command) (yes *bool) {
	flags.StringVar(&request.Timeout, "timeout", "", "stop after this `duration`, and say how far it came")
	return flags.Bool("yes", false, "do not ask")
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
