package ctl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
)

// match gives the tasks that the patterns stand for. A pattern that matches none is an error.
func match(all []api.Task, patterns []string) ([]api.Task, error) {
	names := make([]string, len(all))
	for i, t := range all {
		names[i] = t.Name
	}
	chosen := map[string]bool{}
	for _, pattern := range patterns {
		// A name stands for that task alone, though it may hold * or differ from another only in case.
		if slices.Contains(names, pattern) {
			chosen[pattern] = true
			continue
		}
		matches, found := api.Pattern(pattern), false
		for _, name := range names {
			if matches.MatchString(name) {
				chosen[name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no task matches %q%s", pattern, didYouMean(pattern, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(t api.Task) bool { return !chosen[t.Name] }), nil
}

// find gives the names of the tasks that the patterns stand for. One exact name, the usual
// case, takes one request however many tasks there are.
func (s *session) find(ctx context.Context, patterns []string) ([]string, error) {
	return s.findAmong(ctx, patterns, func(api.Task) bool { return true })
}

// findControlled is find without the orphans, which take no control that a pattern would send.
func (s *session) findControlled(ctx context.Context, patterns []string) ([]string, error) {
	return s.findAmong(ctx, patterns, func(t api.Task) bool { return t.State != api.Orphaned })
}

func (s *session) findAmong(ctx context.Context, patterns []string, keep func(api.Task) bool) ([]string, error) {
	if len(patterns) == 1 && patterns[0] != "" {
		if t, err := s.task(ctx, patterns[0]); t.Name == patterns[0] || err != nil && !isNotFound(err) {
			return patterns, err
		}
	}
	all, err := s.tasks(ctx)
	if err != nil {
		return nil, err
	}
	tasks, err := match(slices.DeleteFunc(all.Tasks, func(t api.Task) bool { return !keep(t) }), patterns)
	var names []string
	for _, t := range tasks {
		names = append(names, t.Name)
	}
	return names, err
}

// findOne is find for a command that takes a single task.
func (s *session) findOne(ctx context.Context, patterns []string) (string, error) {
	names, err := s.find(ctx, patterns)
	if err != nil {
		return "", err
	}
	if len(names) > 1 {
		return "", usagef("%d tasks match, such as %q and %q; name one", len(names), names[0], names[1])
	}
	return names[0], nil
}

// confirm asks before a control reaches several tasks that were not each named.
func (s *session) confirm(verb string, patterns, names []string) error {
	if len(names) == 1 || !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(patterns, name) }) {
		return nil
	}
	for _, name := range names {
		fmt.Fprintf(s.Stderr, "  %s\n", printable(name))
	}
	return s.ask(fmt.Sprintf("Really %s these %d tasks?", verb, len(names)),
		fmt.Sprintf("%d tasks match and nobody confirmed, so nothing was changed; add -yes", len(names)))
}

// ask fails unless the question is answered with yes. If nobody answers, the error is unanswered.
func (s *session) ask(question, unanswered string) error {
	fmt.Fprint(s.Stderr, question, " [y/N] ")
	answer, err := s.answers.ReadString('\n')
	switch answer = strings.ToLower(strings.TrimSpace(answer)); {
	case answer == "y" || answer == "yes":
		return nil
	case answer == "" && err != nil:
		fmt.Fprintln(s.Stderr)
		return usagef("%s", unanswered)
	}
	return errors.New("nothing was changed")
}
