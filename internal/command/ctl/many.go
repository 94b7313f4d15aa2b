package ctl

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"

	"github.com/springtime/springtime/internal/command/api"
)

// This file has what the controls of many instances have in common.

// confirmMany asks before a control that cannot be undone, and says how many instances it would reach.
// The service then refuses it if they have become more.
func (s *session) confirmMany(ctx context.Context, request *api.Command, yes bool, besides string) error {
	if yes {
		return nil
	}
	query := url.Values{"name": {request.Task}, "prefix": {request.Prefix}, "state": {when(request.OnlyFailed, "failed")}}
	found, err := get[api.Count](ctx, s.client, "count", query)
	if err != nil {
		return err
	}
	if !found.More {
		request.Seen.Count = &found.Count
	}
	return s.confirmRemoval(false, fmt.Sprintf("delete %s (%d%s)%s", selectionOf(*request), found.Count, when(found.More, " or more"), besides))
}

func (s *session) confirmRemoval(yes bool, what string) error {
	if yes {
		return nil
	}
	return s.ask("Really "+printable(what)+"?", "nobody confirmed, so nothing was deleted; add -yes")
}

// selectionOf says which instances a control of many is of.
func selectionOf(c api.Command) string {
	return "every " + when(c.OnlyFailed, "failed ") + "instance of " + c.Task + when(c.Prefix != "", fmt.Sprintf(" whose key begins with %q", c.Prefix))
}

// sendMany sends controls of many instances, and says how many they reached.
func (s *session) sendMany(ctx context.Context, r *result, done string, requests ...api.Command) error {
	r.Count = new(int)
	for _, request := range requests {
		count, err := s.postLong(ctx, request)
		if count == nil && *r.Count == 0 {
			r.Count = nil
			return err
		}
		if count != nil {
			*r.Count += *count
		}
		if err != nil {
			return fmt.Errorf("it stopped after %s: %w", instanceCount(*r.Count), err)
		}
	}
	r.said = done + " " + instanceCount(*r.Count) + " of " + r.Task
	return nil
}

// commandsByError gives the commands that apply a verb to exactly the instances that now have that error, and their number.
func (c *client) commandsByError(ctx context.Context, verb api.Verb, name, prefix, wanted string) (commands []api.Command, count int, _ error) {
	found, err := c.instances(ctx, url.Values{"name": {name}, "prefix": {prefix}, "state": {"failed"}, "error": {wanted}}, math.MaxInt)
	for page := range slices.Chunk(found.Instances, api.MaxPage) {
		command := api.Command{Verb: verb, Task: name, OnlyFailed: true}
		for _, in := range page {
			command.Keys = append(command.Keys, in.Key)
		}
		commands = append(commands, command)
	}
	return commands, len(found.Instances), err
}
