package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type oneInstance struct {
	Key, State, Data string
	Verbs            []string
	History          []record
}

func keysOf(s site, query string) (keys []string) {
	page := read[struct {
		Instances []oneInstance
		More      bool
	}](s, "api=instances&name=expire&"+query)
	for _, one := range page.Instances {
		keys = append(keys, one.Key)
	}
	if page.More {
		keys = append(keys, "…")
	}
	return keys
}

// ordersSite has the instances a1, a2 and b1, due in an hour, and b2, which has failed once.
func ordersSite(t *testing.T) site {
	var orders scheduling.Instances[string]
	failures := 1
	s := newSite(t, hourly("plain", succeed), registrar.InstancesTask[string]{Name: "expire", Instances: &orders, Concurrency: 1,
		Run: func(context.Context, string) error {
			failures--
			if failures >= 0 {
				return errors.New("no stock")
			}
			return nil
		}})
	for key, delay := range map[string]time.Duration{"a1": time.Hour, "a2": time.Hour, "b1": time.Hour, "b2": 0} {
		after, _ := trigger.After(delay)
		require.NoError(t, orders.Put(t.Context(), key, after, "secret"))
	}
	pass(time.Second)
	return s
}

func TestInstancesAreFoundAndControlled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := ordersSite(t)
		assert.Equal(t, []string{"a1", "a2", "…"}, keysOf(s, "size=2"))
		assert.Equal(t, []string{"b1", "b2"}, keysOf(s, "size=2&after=a2"))
		assert.Equal(t, []string{"a1", "a2"}, keysOf(s, "size=2&prefix=a"))
		assert.Equal(t, []string{"b2"}, keysOf(s, "state=Failed"))
		assert.Equal(t, oneInstance{Key: "b2", State: "failed", Verbs: []string{"retry", "delete"}, History: []record{{Outcome: "failed", Error: "no stock"}}},
			read[oneInstance](s, "api=instance&name=expire&key=b2"))
		assert.Equal(t, []string{"pause", "cancel"}, read[row](s, "api=task&name=expire").Verbs)

		for verb, key := range map[string]string{"retry": "b2", "delete": "a1", "pause": "a2"} {
			require.Equal(t, http.StatusNoContent, s.post(fmt.Sprintf(`{"verb": %q, "task": "expire", "key": %q}`, verb, key)).Code)
		}
		synctest.Wait()
		assert.Equal(t, []string{"a2", "b1"}, keysOf(s, ""))
		assert.Equal(t, "paused", read[oneInstance](s, "api=instance&name=expire&key=a2").State)
		assert.Equal(t, scheduling.StateScheduled, s.status("expire").State)
	})
}

func TestBadRequestsForInstancesChangeNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := ordersSite(t)
		for body, says := range map[string]string{
			`"runNow", "task": "expire"`:                                                   "use retryAll",
			`"retry", "task": "expire"`:                                                    "use retryAll",
			`"runNow", "task": "expire", "all": true`:                                      `"all" does not go with runNow`,
			`"runNow", "task": "expire", "key": ""`:                                        "no instance is named",
			`"pause", "task": "expire", "key": "a1", "reason": "x"`:                        "for a whole method",
			`"deleteAll", "task": "expire"`:                                                `"all": true to delete every instance`,
			`"deleteAll", "task": "expire", "prefix": ""`:                                  `"all": true to delete every instance`,
			`"deleteAll", "task": "expire", "prefix": "a", "all": true`:                    `"all": true to delete every instance`,
			`"deleteAll", "task": "expire", "all": true, "timeout": "soon"`:                "use a duration above zero",
			`"forgetInstances", "task": "expire"`:                                          `give the "prefix"`,
			`"forget", "task": "expire", "prefix": "a"`:                                    `"prefix" does not go with forget`,
			`"backfill", "task": "expire", "key": "a1", "from": "1999-12-01", "to": "now"`: "has no fixed times",
			`"delete", "task": "expire"`:                                                   "no instance is named",
			`"delete", "task": "plain", "key": "a1"`:                                       "has no instances",
			`"cancel", "task": "expire", "key": "a1"`:                                      `"key" does not go with cancel`,
		} {
			refused(t, s.post(`{"verb": `+body+`}`), http.StatusBadRequest, says)
		}
		refused(t, s.post(`{"verb": "delete", "task": "expire", "key": "A1"}`), http.StatusNotFound, "no instance has that key")
		refused(t, s.send("GET", "/?api=instance&name=expire&key=z", ""), http.StatusNotFound, "no instance has that key")
		refused(t, s.send("GET", "/?api=instances&name=expire&prefix="+strings.Repeat("k", 256), ""), http.StatusBadRequest, "cannot be a key")
		refused(t, s.send("GET", "/?api=instances&name=expire&size=101", ""), http.StatusBadRequest, "from 1 to 100")
		assert.Len(t, keysOf(s, ""), 4)
	})
}

func TestDataAndControlsOfInstancesAreGuarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := ordersSite(t)
		const one = "/?api=instance&name=expire&key=a1"
		assert.NotContains(t, s.send("GET", one, "").Body.String(), "secret")

		var asked admin.Action
		s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, anyReader(),
			admin.WithInstanceData(func(r *http.Request, task string) bool { return r.Header.Get("Role") == task }),
			admin.WithAuthorizer(func(_ *http.Request, a admin.Action) bool { asked = a; return false }))
		assert.NotContains(t, s.send("GET", one, "").Body.String(), "secret")
		assert.Contains(t, s.send("GET", one, "", "Role", "expire").Body.String(), `"data":"\"secret\""`)
		assert.NotContains(t, s.send("GET", "/?api=instances&name=expire", "", "Role", "expire").Body.String(), "secret")

		refused(t, s.post(`{"verb": "delete", "task": "expire", "key": "a1"}`), http.StatusForbidden, "not allowed")
		assert.Equal(t, admin.Action{Verb: admin.VerbDelete, Task: "expire", Key: "a1"}, asked)
		assert.Len(t, keysOf(s, ""), 4)
	})
}

func TestTheHistoryIsSearchedByKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := ordersSite(t)
		outcomesOf := func(key string) (outcomes []string) {
			for _, r := range read[struct{ Records []record }](s, "api=history&name=expire&key="+key).Records {
				outcomes = append(outcomes, r.Outcome)
			}
			return outcomes
		}
		pass(time.Hour)
		assert.Len(t, outcomesOf(""), 4)
		assert.Equal(t, []string{"failed"}, outcomesOf("b2"))
		assert.Equal(t, []string{"succeeded"}, outcomesOf("a1"), "one that is gone")
		assert.Empty(t, outcomesOf("unknown"))
		for _, query := range []string{"name=plain&key=a1", "name=expire&key=%00"} {
			assert.Equal(t, http.StatusBadRequest, s.send(http.MethodGet, "/?api=history&"+query, "").Code, query)
		}
	})
}

func TestEachBulkControlHasAVerbAndACount(t *testing.T) {
	for body, c := range map[string]struct {
		action admin.Action
		count  int
		left   []string
	}{
		`"retryAll"`:                       {admin.Action{Verb: admin.VerbRetryAll}, 1, []string{"a1", "a2", "b1"}},
		`"retryAll", "prefix": "a"`:        {admin.Action{Verb: admin.VerbRetryAll, Prefix: "a"}, 0, []string{"a1", "a2", "b1", "b2"}},
		`"deleteAll", "onlyFailed": true`:  {admin.Action{Verb: admin.VerbDeleteAll}, 1, []string{"a1", "a2", "b1"}},
		`"deleteAll", "all": true`:         {admin.Action{Verb: admin.VerbDeleteAll}, 4, nil},
		`"forgetInstances", "prefix": "b"`: {admin.Action{Verb: admin.VerbForgetInstances, Prefix: "b"}, 2, []string{"a1", "a2"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := ordersSite(t)
			var asked admin.Action
			s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, anyReader(), admin.WithAuthorizer(func(_ *http.Request, a admin.Action) bool {
				asked = a
				return true
			}))
			answer := s.post(`{"task": "expire", "verb": ` + body + `}`)
			synctest.Wait()
			assert.JSONEq(t, fmt.Sprintf(`{"count": %d}`, c.count), answer.Body.String(), body)
			c.action.Task = "expire"
			assert.Equal(t, c.action, asked)
			assert.Equal(t, c.left, keysOf(s, ""), body)
		})
	}
}

func TestAnInstanceCatchesUpAndIsBackfilledInItsOwnZone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reports scheduling.Instances[int]
		days := make(chan string, 10)
		s := newSite(t, registrar.InstancesTask[int]{Name: "report", Instances: &reports, Run: func(ctx context.Context, _ int) error {
			run, _ := scheduling.RunFrom(ctx)
			days <- run.Scheduled.Format("Jan 2 15:04")
			return nil
		}})
		daily, err := trigger.Cron("CRON_TZ=Asia/Tokyo 0 0 1 * * *", trigger.OnMisfire(trigger.MisfireAll))
		require.NoError(t, errors.Join(err, reports.Put(t.Context(), "acme", daily, 1)))
		ran := func(fields string) (ran []string) {
			answer := s.post(`{"task": "report", "key": "acme", "verb": ` + fields + `}`)
			require.Equal(t, http.StatusNoContent, answer.Code, answer.Body.String())
			synctest.Wait()
			for len(days) > 0 {
				ran = append(ran, <-days)
			}
			return ran
		}
		assert.Equal(t, []string{"Dec 1 01:00", "Dec 2 01:00"}, ran(`"backfill", "from": "1999-12-01", "to": "1999-12-02"`))
		assert.Empty(t, ran(`"pause"`))
		pass(48 * time.Hour)
		assert.Equal(t, []string{"Jan 2 01:00", "Jan 3 01:00"}, ran(`"resumeAndCatchUp"`))
		refused(t, s.post(`{"verb": "retry", "task": "report", "key": "acme"}`), http.StatusConflict, "no occurrence has failed")
	})
}
