package migration

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

const (
	// rosterName is that of the row which lists a namespace's replicas.
	rosterName = ""
	lookEvery  = 250 * time.Millisecond
)

// A member is a process of format 1 whose lease has not ended.
type member struct {
	namespace       string
	joined, expires time.Time
}

// awaitDeaths waits for the leases on the rosters to end, and fails if one is renewed past them all.
func awaitDeaths(ctx context.Context, source Source, parts []Part) error {
	var deadline time.Time
	for {
		now, err := source.Now(ctx)
		if err != nil {
			return err
		}
		last, err := lastMember(ctx, source, parts)
		switch {
		case err != nil || !last.expires.After(now):
			return err
		case deadline.IsZero():
			deadline = last.expires
			slog.InfoContext(ctx, "springtime waits for the lease of an earlier release's process to end, before it migrates its store",
				"namespace", last.namespace, "until", deadline)
		case now.After(deadline):
			return refusal(ctx, source, last)
		}
		if !lease.Sleep(ctx, lookEvery, nil) {
			return fmt.Errorf("%w: %w", context.Cause(ctx), refusal(ctx, source, last))
		}
	}
}

// lastMember gives the one whose lease ends last, in any namespace.
func lastMember(ctx context.Context, source Source, parts []Part) (last member, _ error) {
	for _, part := range parts {
		if part.Kind != Tasks {
			continue
		}
		rows, err := source.Load(ctx, part.Namespace, []string{rosterName})
		if err != nil {
			return member{}, err
		}
		for _, row := range rows {
			// Each member's id is the time at which it joined, in milliseconds.
			var roster struct {
				Members map[int64]stored.Stamp `json:"members"`
			}
			_ = json.Unmarshal([]byte(row.Data), &roster) // A live member would have mended a damaged roster.
			for id, stamp := range roster.Members {
				if expires := stamp.Time().In(time.UTC); expires.After(last.expires) {
					last = member{part.Namespace, time.UnixMilli(id).UTC(), expires}
				}
			}
		}
	}
	return last, nil
}

func refusal(ctx context.Context, source Source, m member) error {
	who := "it started at " + m.joined.Format(time.RFC3339)
	if replica := latestReplica(ctx, source, m.namespace); replica != "" {
		who += fmt.Sprintf(", and the latest run that was found there is by the replica %q", replica)
	}
	return fmt.Errorf("a process of an earlier release still has a lease in the namespace %q (%s); "+
		"stop every process of that release that uses this store, in every namespace, and then start this one again", m.namespace, who)
}

// latestReplica looks among a namespace's first rows for a name, since the roster has none.
func latestReplica(ctx context.Context, source Source, namespace string) (replica string) {
	page, _ := source.Read(ctx, Part{Kind: Tasks, Namespace: namespace}, "", mostPageRows) // The refusal stands without it.
	var latest plan.Time
	note := func(holder string, start plan.Time) {
		if holder != "" && start > latest {
			replica, latest = holder, start
		}
	}
	for _, row := range page.Tasks {
		if strings.HasPrefix(row.Name, methodPrefix) {
			method, _ := decodeMethod(row)
			last := method.Last.decode()
			note(last.Holder, last.Start)
		}
		if s, err := decodeTask(row, 0); err == nil {
			records, _ := s.History.Records()
			for _, r := range records {
				note(r.Holder, r.Start)
			}
			for _, t := range s.Plan.Turns {
				note(t.Claim.Holder, t.Claim.Start)
			}
		}
	}
	return replica
}
