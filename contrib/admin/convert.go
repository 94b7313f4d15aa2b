package admin

import (
	"errors"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

// This file gives the API's types for the library's.

const (
	maxErrorText = 2000
	maxStackText = 16 << 10
)

func (p privacy) statusOf(s *scheduling.Status) api.Status {
	b := s.Backfill
	return api.Status{
		Schedule: scheduleOf(s.Schedule), State: s.State, Next: api.At(s.Next),
		Active: s.Active, RunningSince: api.At(s.RunningSince), RunRequested: s.RunRequested,
		Last: p.recordOf(s.Last, false), LastSuccess: api.At(s.LastSuccess), Failed: api.At(s.Failed),
		Runs: s.Runs, Failures: s.Failures, Dropped: s.Dropped, Snoozes: s.Snoozes, Limited: p.limitWaitOf(s.Limited),
		PausedAt: api.At(s.PausedAt), PauseReason: p.text(s.PauseReason), Verbs: []Verb{},
		Backfill: api.Backfill{
			First: api.At(b.First), Last: api.At(b.Last), Total: b.Total, Done: b.Done, Failed: b.Failed, Active: b.Active, Cancelled: b.Cancelled,
		},
	}
}

func (h *handler) rowOf(task registrar.ScheduledTask, now time.Time) api.Task {
	s := &task.Status
	row := api.Task{
		Name: task.Name, Scheduler: task.Scheduler, Status: h.statusOf(s), Policy: policyOf(task.Policy),
		OverdueMS: api.MillisOf(s.Overdue), Problems: problemsOf(&task, now), StaleSince: api.At(s.StaleSince),
		SharedState: task.SharedState, Follows: firstOf(task), Followers: task.Followers,
		Shards: api.Shards{Scheduled: api.At(s.Shards.Scheduled), Total: s.Shards.Total, Succeeded: s.Shards.Succeeded, Failed: s.Shards.Failed},
	}
	row.Trouble = troubleOf(&task, row.Problems, now)
	row.Verbs, row.Backfillable = h.verbsFor(task), h.backfillable(task)
	if method := task.Instances; method != nil {
		row.Instances, row.Schedule.Words = true, words.Instances
		row.Policy.Concurrency, row.Policy.GroupBy = method.Concurrency, method.GroupBy
	}
	if s.State == api.Orphaned {
		row.Schedule.Words = orphanWords
	}
	if s.Rescheduled {
		row.Declared = scheduleOf(s.Declared)
	}
	return row
}

func policyOf(p scheduling.Policy) api.Policy {
	text := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return words.Duration(d)
	}
	policy := api.Policy{
		MaxLateness: text(p.MaxLateness), Timeout: text(p.Timeout), Shards: p.Shards, Limit: p.Limit,
		Retries: p.Retries, Backoff: text(p.Backoff), Jitter: text(p.Jitter), OverdueAfter: text(p.OverdueAfter),
	}
	if p.AllowOverlap {
		policy.Overlap = "allow"
	}
	if p.OnCrash == scheduling.CrashSkip {
		policy.OnCrash = "skip"
	}
	return policy
}

func (p privacy) runOf(r scheduling.Record, inFull bool) api.Run {
	run := api.Run{
		Scheduled: api.At(r.Scheduled), Start: api.At(r.Start), Attempt: r.Attempt,
		Manual: r.Manual, Backfill: r.Backfill, Replica: r.Replica, Shards: r.Shards, Snoozes: r.Snoozes, Report: p.reportOf(r.Report, inFull),
	}
	if !p.withheld {
		run.Key = r.Key
	}
	if r.Shards > 0 {
		run.Shard = &r.Shard
	}
	return run
}

func (p privacy) reportOf(r *scheduling.Report, inFull bool) *api.Report {
	if r == nil {
		return nil
	}
	report := &api.Report{Done: r.Done, Total: r.Total}
	if inFull {
		report.Checkpoint = p.text(r.Checkpoint)
	}
	if inFull && !p.withheld {
		report.EarlierLines = r.EarlierLines
		for _, line := range r.Lines {
			report.Lines = append(report.Lines, api.Line{Time: api.At(line.Time), Level: line.Level.String(), Text: line.Text})
		}
	}
	return report
}

// recordOf gives a stack, a checkpoint and log lines only in full, which is for a view of one task or instance.
func (p privacy) recordOf(r scheduling.Record, inFull bool) api.Record {
	if r.Outcome == "" {
		return api.Record{}
	}
	record := api.Record{
		Outcome: r.Outcome, Run: p.runOf(r, inFull), DurationMS: api.MillisOf(r.Duration), LatenessMS: api.MillisOf(r.Lateness),
		Error: p.errorText(r.Err), Reason: r.Reason, Count: r.Count,
	}
	var panicked *scheduling.PanicError
	if inFull && !p.withheld && r.Outcome == scheduling.OutcomePanicked && errors.As(r.Err, &panicked) {
		record.Stack = clip(string(panicked.Stack), maxStackText)
	}
	return record
}

func (p privacy) recordsOf(records []scheduling.Record, inFull bool) []api.Record {
	converted := make([]api.Record, len(records))
	for i, r := range records {
		converted[i] = p.recordOf(r, inFull)
	}
	return converted
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
