package migration

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/instance"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// methodPrefix begins the name of a method's row among those of tasks.
const methodPrefix = "instances:"

// methodJSON is what a method's instances have in common.
type methodJSON struct {
	PausedAt    stored.Stamp `json:"pausedAt"`
	PauseReason string       `json:"pauseReason"`
	Resumed     stored.Stamp `json:"resumed"`
	// Leases has the ends of the claims that were renewed.
	Leases []struct {
		Claim   int64        `json:"claim"`
		Expires stored.Stamp `json:"expires"`
	} `json:"leases"`

	totalsJSON
	Last    keyedJSON   `json:"last"`
	History []keyedJSON `json:"history"`
}

type keyedJSON struct {
	Key    string `json:"key"`
	Record string `json:"record"`
}

// MethodOf gives the method that a name among the tasks may stand for.
func MethodOf(name string) (method string, ok bool) { return strings.CutPrefix(name, methodPrefix) }

// methodName gives the row's name in format 2. Nothing kept a task from having the prefix too.
func methodName(row Task) (name string, isMethod bool) {
	if strings.HasPrefix(row.Data, `{"variants":`) {
		return row.Name, false
	}
	return MethodOf(row.Name)
}

// decodeMethod gives an empty method for a row that is missing or damaged.
func decodeMethod(row Task) (*methodJSON, error) {
	var j methodJSON
	if _, isMethod := methodName(row); !isMethod {
		return &j, nil
	}
	if err := json.Unmarshal([]byte(row.Data), &j); err != nil {
		return &methodJSON{}, err
	}
	return &j, nil
}

func (j *methodJSON) method() plan.Method {
	return plan.Method{PausedAt: j.PausedAt.Time(), Resumed: j.Resumed.Time(), PauseReason: j.PauseReason}
}

func (j *methodJSON) summary() instance.Summary {
	s := instance.Summary{Totals: j.totals(), Last: j.Last.decode()}
	for _, keyed := range j.History {
		s.History = append(s.History, keyed.decode())
	}
	return s
}

// methodEntries puts the latest records of a method in the long history. Format 1 kept none of an
// instance there, and a search gave these instead.
func methodEntries(row Task) (entries []Entry) {
	name, _ := methodName(row)
	j, _ := decodeMethod(row) // Damage is reported with the row itself.
	for i, keyed := range j.History {
		r := keyed.decode()
		entries = append(entries, Entry{name, store.Entry{
			Position: store.Position{Scheduled: r.Scheduled.In(nil).Truncate(time.Microsecond), Serial: int64(i + 1), Key: r.Key},
			Recorded: stored.Micros(r.Start.Add(r.Duration)), Outcome: string(r.Outcome), Data: keyed.Record,
		}})
	}
	return entries
}

// renewedUntil gives zero for a claim that was never renewed.
func (j *methodJSON) renewedUntil(claim int64) plan.Time {
	for _, lease := range j.Leases {
		if lease.Claim == claim {
			return lease.Expires.Time()
		}
	}
	return 0
}

func (j keyedJSON) decode() instance.Record {
	if j.Record == "" {
		return instance.Record{}
	}
	r, err := stored.DecodeRecord(j.Record)
	r.Err = cmp.Or(err, r.Err)
	return instance.Record{Key: j.Key, Record: r}
}
