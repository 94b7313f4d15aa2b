package ctl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
)

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// labelled puts a label before text, if there is any.
func labelled(label, text string) string { return when(text != "", label+" "+text) }

// when gives the text if the condition holds, and otherwise nothing.
func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// clock gives the time in the local zone, and names that zone.
func clock(t api.Time) string { return when(!t.IsZero(), t.Local().Format("2006-01-02 15:04:05 MST")) }

// relative goes by the service's now, because this machine's clock may differ.
func relative(t, now api.Time) string {
	switch d := now.Sub(t.Time); {
	case t.IsZero():
		return ""
	case d < 0:
		return "in " + api.Rough(d.Abs())
	default:
		return api.Rough(d) + " ago"
	}
}

func clockAndRelative(t, now api.Time) string {
	return when(!t.IsZero(), clock(t)+" ("+relative(t, now)+")")
}

// ended says how a run ended and how long ago it began, or nothing if there has been none.
func ended(r api.Record, now api.Time) string {
	return labelled(string(r.Outcome), relative(r.Start, now))
}

// attemptWords says which attempt it was, and where it ran.
func attemptWords(r api.Run) string {
	return phrase(labelled("key", r.Key), shardWords(r), when(r.Attempt > 1, "attempt "+strconv.Itoa(r.Attempt)),
		when(r.Snoozes > 0, "snoozed "+times(r.Snoozes)), when(r.Manual, "on request"), when(r.Backfill, "backfill"), labelled("on", r.Replica))
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return strconv.Itoa(n) + " times"
}

func shardWords(r api.Run) string {
	if r.Shard == nil {
		return ""
	}
	return fmt.Sprintf("shard %d of %d", *r.Shard, r.Shards)
}

func backfillWords(b api.Backfill) string {
	state := "finished"
	switch {
	case b.Total == 0:
		return ""
	case b.Cancelled:
		state = "cancelled"
	case b.Active:
		state = "under way"
	}
	return fmt.Sprintf("%s, %d of %d done, %d failed", state, b.Done, b.Total, b.Failed)
}

func instanceCount(n int) string {
	if n == 1 {
		return "1 instance"
	}
	return fmt.Sprintf("%d instances", n)
}

// instanceState tells one that a pause of its method holds back from one that will run.
func instanceState(in api.Instance) string {
	if in.Held {
		return "held back"
	}
	return string(in.State)
}
