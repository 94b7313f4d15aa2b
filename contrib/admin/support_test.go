package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

func clusterSite(t *testing.T, on cluster.Store, tasks ...registrar.Task) site {
	scheduler, err := cluster.NewScheduler(on, cluster.WithLongHistory(30*24*time.Hour), cluster.WithGracePeriod(0))
	require.NoError(t, err)
	t.Cleanup(func() { _ = scheduler.Shutdown(context.Background()) }) // It names the runs that a test leaves in flight.
	r := newRegistrar()
	require.NoError(t, errors.Join(r.SetScheduler(scheduler), r.SetErrorHandler(func(context.Context, scheduling.Run, error) {})))
	return startSite(t, r, tasks...)
}

// onBoth runs a test in virtual time, on a pool and on the cluster.
func onBoth(t *testing.T, test func(t *testing.T, start func(...registrar.Task) site)) {
	t.Run("pool", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, func(tasks ...registrar.Task) site { return newSite(t, tasks...) }) })
	})
	t.Run("cluster", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(t, func(tasks ...registrar.Task) site { return clusterSite(t, memstore.New(), tasks...) })
		})
	})
}

// reminders is a method whose instances fail with their data, unless that is empty.
type reminders struct{ scheduling.Instances[string] }

func (r *reminders) task() registrar.Task {
	return registrar.InstancesTask[string]{Name: "remind", Instances: &r.Instances, Run: func(_ context.Context, failure string) error {
		if failure != "" {
			return errors.New(failure)
		}
		return nil
	}}
}

func (r *reminders) put(t *testing.T, key string, delay time.Duration, failure string) {
	after, _ := trigger.After(delay)
	require.NoError(t, r.Put(t.Context(), key, after, failure))
}

func keysIn(page api.InstanceList) (keys []string) {
	for _, in := range page.Instances {
		keys = append(keys, in.Key)
	}
	return keys
}

func bodyOf(t *testing.T, c api.Command) string {
	body, err := json.Marshal(c)
	require.NoError(t, err)
	return string(body)
}

func TestAKeyIsFoundAsPeopleTypeIt(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		var r reminders
		s := start(r.task())
		for _, key := range []string{"INVITE-1", "Invoice-9", "iNVOICE-1", "invoice-1023", "invoice-10234", "Ärger/Öl", " padded", "zebra"} {
			r.put(t, key, time.Hour, "")
		}
		for typed, want := range map[string][]string{
			" Invoice-1023\t": {"invoice-1023", "invoice-10234"},
			"Invoice-":        {"Invoice-9"},
			"invite":          {"INVITE-1"},
			"äRGER/ö":         {"Ärger/Öl"},
			" pad":            {" padded"},
			"ZEBRA":           {"zebra"},
			"Invoice-5":       nil,
			"zebras":          nil,
		} {
			assert.Equal(t, want, keysIn(read[api.InstanceList](s, "api=instances&name=remind&q="+url.QueryEscape(typed))), "%q", typed)
		}
		assert.Len(t, read[api.InstanceList](s, "api=instances&name=remind&q=+").Instances, 1)
		assert.Empty(t, read[api.InstanceList](s, "api=instances&name=remind&prefix=ZEBRA").Instances, "a prefix is taken as it is")
	})
}

func TestWhatBecameOfAnInstanceThatHasGone(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		var r reminders
		s := start(r.task())
		r.put(t, "invoice-1", 0, "")
		r.put(t, "invoice-10", time.Hour, "")
		r.put(t, "invoice-2", 0, "no mailbox")
		pass(time.Minute)
		require.Equal(t, http.StatusNoContent, s.post(`{"verb": "delete", "task": "remind", "key": "invoice-2"}`).Code)

		found := read[api.InstanceList](s, "api=instances&name=remind&q=+Invoice-1")
		require.NotNil(t, found.Gone)
		assert.Equal(t, "invoice-1", found.Gone.Key)
		assert.Equal(t, []string{"invoice-10"}, keysIn(found))
		for key, end := range map[string]string{"invoice-1": "succeeded 1m ago", "invoice-2": "gone without a success", "invoice-3": "never put"} {
			in := read[api.InstanceDetail](s, "api=instance&name=remind&orGone=true&key="+key)
			assert.Equal(t, api.Gone, in.State)
			assert.Contains(t, in.End, end)
		}
	})
}

func TestFailuresAreGroupedAndExactlyThoseListedAreControlled(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		var r reminders
		s := start(r.task())
		r.put(t, "order/a", 0, `550 mailbox ann@example.com of order/a is full`)
		r.put(t, "order/b", 0, `550 mailbox bob@example.org of order/b is full`)
		r.put(t, "order/c", 0, `dial 10.0.0.7:25 for "c": 503`)
		r.put(t, "order/d", time.Hour, "")
		pass(time.Minute)
		assert.Equal(t, &api.Counts{Waiting: 1, Failed: 3, Most: scheduling.MaxCount}, read[api.TaskDetail](s, "api=task&name=remind").Counts)
		const mailbox = "550 mailbox … of … is full"
		page := read[api.InstanceList](s, "api=instances&name=remind&state=failed&error="+url.QueryEscape(mailbox))
		assert.Equal(t, []api.ErrorGroup{{Error: mailbox, Count: 2}, {Error: "dial …:… for …: 503", Count: 1}}, page.Errors)
		assert.Equal(t, []string{"order/a", "order/b"}, keysIn(page))

		var asked []string
		s.handler = admin.NewHandler(s.ScheduledTaskRegistrar, anyReader(), admin.WithAuthorizer(func(_ *http.Request, a admin.Action) bool {
			asked = append(asked, a.Key)
			return a.Key != "order/c"
		}))
		refused(t, s.post(`{"verb": "delete", "task": "remind", "keys": ["order/a", "order/c"]}`), http.StatusForbidden, "not allowed")
		refused(t, s.post(`{"verb": "delete", "task": "remind", "keys": []}`), http.StatusBadRequest, "1 to 100 keys")
		assert.Equal(t, []string{"order/a", "order/c"}, asked)

		r.put(t, "order/b", time.Hour, "") // It is no longer the failure that was listed.
		assert.JSONEq(t, `{"count": 1}`, s.post(bodyOf(t, api.Command{Verb: api.Delete, Task: "remind", Keys: keysIn(page), OnlyFailed: true})).Body.String())
		assert.Equal(t, []string{"order/b", "order/c", "order/d"}, keysIn(read[api.InstanceList](s, "api=instances&name=remind")))
		assert.Equal(t, api.Count{Count: 1}, read[api.Count](s, "api=count&name=remind&state=failed&prefix=order"))
	})
}

func TestAControlIsRefusedIfWhatWasSeenHasChanged(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		var r reminders
		none := scheduling.Policy{}
		s := start(r.task(), cron("fails", "0 * * * * *", fail(errors.New("no")), none), cron("slow", "0 * * * * *", take(50*time.Second), none))
		r.put(t, "a", time.Hour, "")
		pass(90 * time.Second)
		fails, slow := read[api.TaskDetail](s, "api=task&name=fails"), read[api.TaskDetail](s, "api=task&name=slow")
		key, one := "a", 1
		a := read[api.InstanceDetail](s, "api=instance&name=remind&key=a")
		reschedule := api.Command{Verb: api.Reschedule, Task: "fails", Schedule: map[string]string{"cron": "0 * * * * *", "zone": "Asia/Tokyo"}, Seen: api.Seen{Schedule: &fails.Schedule}}
		require.Equal(t, http.StatusNoContent, s.post(bodyOf(t, reschedule)).Code)
		r.put(t, "a", time.Hour, "")
		r.put(t, "b", time.Hour, "")
		pass(time.Minute)

		for says, c := range map[string]api.Command{
			"is now every minute (Asia/Tokyo)": reschedule,
			"no longer the one to retry":       {Verb: api.Retry, Task: "fails", Seen: api.Seen{Failed: fails.Failed}},
			"that run has ended":               {Verb: api.Interrupt, Task: "slow", Seen: api.Seen{RunningSince: slow.RunningSince}},
			"the next run has changed":         {Verb: api.RunNow, Task: "remind", Key: &key, Seen: api.Seen{Next: a.Next}},
			"would now reach 2, and not 1":     {Verb: api.DeleteAll, Task: "remind", All: true, Seen: api.Seen{Count: &one}},
			"would now reach 3, and not 1":     {Verb: api.StartBackfill, Task: "slow", From: "2000-01-01", To: "now", Seen: api.Seen{Count: &one}},
		} {
			refused(t, s.post(bodyOf(t, c)), http.StatusConflict, says)
		}
		assert.Len(t, read[api.InstanceList](s, "api=instances&name=remind").Instances, 2)
		assert.Equal(t, 1, s.status("slow").Active)
	})
}

func TestTheInstancesOfAPausedMethodAreHeldBack(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(...registrar.Task) site) {
		var r reminders
		s := start(r.task())
		r.put(t, "a", time.Minute, "")
		r.put(t, "b", time.Hour, "")
		held := func() bool { return read[api.InstanceDetail](s, "api=instance&name=remind&key=b").Held }
		assert.False(t, held())
		s.do("pause", "remind")
		pass(2 * time.Minute)
		assert.True(t, held())
		assert.Equal(t, 1, read[api.ResumePreview](s, "api=resume&name=remind").Due)
	})
}

// counting is a store that counts the rows and entries which are listed.
type counting struct {
	cluster.Store
	listed atomic.Int64
}

func (c *counting) List(ctx context.Context, namespace string, q store.ListQuery) ([]store.Row, error) {
	rows, err := c.Store.List(ctx, namespace, q)
	c.listed.Add(int64(len(rows)))
	return rows, err
}

func (c *counting) Queued(ctx context.Context, namespace string, q store.QueueQuery) ([]store.Row, error) {
	rows, err := c.Store.Queued(ctx, namespace, q)
	c.listed.Add(int64(len(rows)))
	return rows, err
}

func (c *counting) History(ctx context.Context, namespace string, q store.HistoryQuery) ([]store.Entry, error) {
	entries, err := c.Store.History(ctx, namespace, q)
	c.listed.Add(int64(len(entries)))
	return entries, err
}

func TestNoViewReadsMoreThanAPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r reminders
		rows := &counting{Store: memstore.New()}
		s := clusterSite(t, rows, r.task())
		for i := range 1200 {
			r.put(t, fmt.Sprint("invoice-", i), time.Duration(i%2)*time.Hour, "no mailbox")
		}
		pass(time.Minute)
		for _, query := range []string{
			"tasks&window=1h", "task&name=remind", "instances&name=remind", "instances&name=remind&state=failed&size=100&error=none",
			"instances&name=remind&q=INVOICE-7", "instances&name=remind&q=missing", "instance&name=remind&key=invoice-8",
			"instance&name=remind&key=missing&orGone=true", "history&name=remind&size=100", "count&name=remind&state=failed",
		} {
			rows.listed.Store(0)
			read[struct{}](s, "api="+query)
			assert.LessOrEqual(t, rows.listed.Load(), int64(api.MaxPage+1), query)
		}
	})
}
