package migration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
	"github.com/springtime/springtime/trigger"
)

// These are the rows that the dumps in test/compat lack. What needs a database is in test/migration.

func hour(n int) time.Time { return time.Date(2030, 1, 7, n, 0, 0, 0, time.UTC) } // It is a Monday.

func at(n int) plan.Time { return plan.TimeOf(hour(n)) }

func convertPage(page Page, related ...Task) ([]store.Row, []damage) {
	c := &converter{part: Part{Name: "Send"}, now: at(12), related: map[string]Task{}}
	for _, row := range related {
		c.related[row.Name] = row
	}
	return c.convert(page).Rows, c.damage
}

func convertInstance(t *testing.T, old Instance, related ...Task) (store.Row, *stored.State) {
	old.Key, old.Generation, old.Since = "k", 7, hour(1).Add(-time.Minute)
	rows, _ := convertPage(Page{Instances: []Instance{old}}, related...)
	require.Len(t, rows, 1)
	return rows[0], decode(t, rows[0])
}

func decode(t *testing.T, row store.Row) *stored.State {
	s, err := stored.Decode(row.State)
	require.NoError(t, err)
	return s
}

const hourly = `{"kind":"cron","expression":"0 0 * * * *","zone":"UTC","misfire":"once"}`

func TestABareClaimIsForWhatAPauseOfItsMethodLeft(t *testing.T) {
	method := Task{Name: "instances:Send", Data: fmt.Sprintf(`{"resumed":%d,"leases":[{"claim":4,"expires":%d}]}`, hour(3).UnixNano(), hour(5).UnixNano())}
	row, s := convertInstance(t, Instance{
		Schedule: hourly, Phase: claimedPhase, Due: hour(4), Claim: Claim{ID: 4, Generation: 7, Holder: "old", Start: hour(3)},
	}, method)

	require.Len(t, s.Plan.Turns, 1)
	assert.Equal(t, at(3), s.Plan.Turns[0].Scheduled)
	assert.Equal(t, plan.Claim{ID: 4, Holder: "old", Start: at(3), Expires: at(5)}, s.Plan.Turns[0].Claim)
	assert.EqualValues(t, 2, s.Totals.Dropped)
	assert.Len(t, s.History, 1)
	assert.Equal(t, hour(3).UnixMicro(), s.Token)
	assert.WithinDuration(t, hour(5), row.Due, 0)
	assert.WithinDuration(t, hour(3), row.OwedSince, 0)
}

func TestAManualClaimLeavesAnEarlierOccurrencePending(t *testing.T) {
	state := fmt.Sprintf(`{"generation":7,"cursor":{"due":%[1]d,"at":%[1]d,"attempt":1},"manual":%d}`, hour(1).UnixNano(), hour(2).UnixNano())
	_, s := convertInstance(t, Instance{
		Schedule: hourly, State: state, Phase: claimedPhase, Due: hour(4), Claim: Claim{ID: 5, Generation: 7, Start: hour(3)},
	})
	assert.Equal(t, plan.FromRunNow, s.Plan.Turn(5).Origin)
	assert.Equal(t, at(1), s.Plan.Next.Scheduled)
}

func TestAReplicaWorksOutTheFirstOccurrenceOnACalendar(t *testing.T) {
	row, s := convertInstance(t, Instance{
		Schedule: `{"kind":"cron?calendar=work&roll=following&runAtStart=true","expression":"0 0 9 * * *","zone":"UTC"}`, Due: hour(0),
	})
	assert.Equal(t, stored.WaitingQueue("Send"), row.Queue)
	assert.WithinDuration(t, hour(0), row.Due, 0)

	notMondays, err := trigger.NewCalendar(trigger.Days{Off: []string{"2030-01-07"}})
	require.NoError(t, err)
	when, err := s.InForce().Trigger(func(string) (trigger.Calendar, bool) { return notMondays, true })
	require.NoError(t, err)
	step := plan.Step{State: &s.Plan, Totals: &s.Totals, Trigger: when, Rules: &plan.Rules{}, Method: &plan.Method{}, Now: at(12)}
	assert.Equal(t, plan.FromStart, step.Claim(plan.Claim{ID: 1}).Origin)
	assert.Equal(t, at(24+9), s.Plan.Next.Scheduled)
}

func TestAnInstanceWithADamagedStateStartsAfresh(t *testing.T) {
	old := Instance{Key: "k", Schedule: hourly, State: `{"generation":`, Generation: 7, Since: hour(1).Add(-time.Minute)}
	rows, damage := convertPage(Page{Instances: []Instance{old}})
	require.Len(t, damage, 1)
	assert.ErrorContains(t, damage[0].err, "starts afresh")
	assert.Equal(t, at(1), decode(t, rows[0]).Plan.Next.Scheduled)
}

func TestWhatCannotBeReadIsKeptAndReported(t *testing.T) {
	task := `{"variants":[{"schedule":` + hourly + `}],"notes":{},"annex":true}`
	for text, page := range map[string]Page{
		"not JSON":                  {Tasks: []Task{{Name: "a", Data: "not JSON"}}},
		`{"variants":[]}`:           {Tasks: []Task{{Name: "a", Data: `{"variants":[]}`}}},
		task + "\n[":                {Tasks: []Task{{Name: "a", Data: task, Annex: "["}}},
		`{"runs":"many"}`:           {Tasks: []Task{{Name: "instances:a", Data: `{"runs":"many"}`}}},
		`{"kind":"a?b=c"}` + "\n{}": {Instances: []Instance{{Key: "k", Schedule: `{"kind":"a?b=c"}`, State: "{}", Data: "42"}}},
	} {
		rows, damage := convertPage(page)
		require.Len(t, rows, 1, text)
		assert.Len(t, damage, 1, text)
		assert.Equal(t, damagedPrefix+text, rows[0].State)
		_, err := stored.Decode(rows[0].State)
		assert.Error(t, err, "a replica would misread %s", text)
		if page.Instances != nil {
			assert.Equal(t, "42", rows[0].Data)
		}
	}
}

func TestATaskAndAMethodOfOneNameShareARow(t *testing.T) {
	task := Task{Name: "Send", Data: `{"variants":[{"schedule":` + hourly + `}],"runs":3,"notes":{}}`}
	method := Task{Name: "instances:Send", Data: `{"pausedAt":5,"pauseReason":"audit","runs":8}`}
	for _, page := range [][]Task{{task}, {method}, {task, method}} {
		rows, _ := convertPage(Page{Tasks: page}, task, method)
		require.Len(t, rows, 1)
		s := decode(t, rows[0])
		assert.Equal(t, "Send 3 8 audit", fmt.Sprint(rows[0].Name, " ", s.Totals.Runs, s.Summary.Totals.Runs, " ", s.Method.PauseReason))
	}

	task.Name = "instances:a task"
	rows, _ := convertPage(Page{Tasks: []Task{task, {Name: rosterName, Data: "{}"}}})
	require.Len(t, rows, 1)
	assert.Equal(t, task.Name, rows[0].Name)
}

func TestAChangeOfScheduleThatIsUnderWayKeepsWhatItReplaced(t *testing.T) {
	data := fmt.Sprintf(`{"variants":[{"schedule":{"kind":"fixedDelay","period":1}},{"schedule":{"kind":"cron?#follower=b&follower=c&shards=",`+
		`"expression":"0 0 0 L * *","zone":"Mars"},"zoneOffset":"60"}],"changed":true,"backlog":{"schedule":%s,"until":%d}}`, hourly, hour(2).UnixNano())
	rows, _ := convertPage(Page{Tasks: []Task{{Name: "a", Data: data}}})
	s := decode(t, rows[0])
	want := stored.Schedule{Kind: trigger.KindCron, Expression: "0 0 0 L * *", Zone: stored.Zone{ZoneName: "Mars", ZoneOffset: "60"}}
	assert.Equal(t, []stored.Variant{{Declaration: stored.Declaration{Schedule: want, Sharded: true, Followers: []string{"b", "c"}}}}, s.Variants)
	assert.Equal(t, plan.Change{At: at(2), Until: at(2)}, s.Plan.Notes.Change)
	assert.Equal(t, "0 0 * * * *", s.Replaced.Expression)
}

func TestPagesOfLargeRowsAreShort(t *testing.T) {
	large := Page{Instances: []Instance{{Data: strings.Repeat("x", 256<<10)}}}
	assert.InDelta(t, 16, large.rowsIn(pageBytes), 1)
	assert.Equal(t, 1, large.rowsIn(1))
}
