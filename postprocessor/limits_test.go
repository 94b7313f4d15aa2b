package postprocessor_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type Mail struct {
	Tenant string
	Region *uint8
	Tags   []string
	Secret string `json:"-"`
}

type Mailer struct {
	Mails scheduling.Instances[Mail] `method:"Send" groupBy:"Tenant" limit:"partner: 10/s, 1 per group"`
	_     scheduling.Scheduled       `method:"Sync" cron:"@hourly" limit:"partner: 10/s"`
}

func (*Mailer) Send(context.Context, Mail) {}
func (*Mailer) Sync()                      {}

func TestLimitsAndGroupsFollowReload(t *testing.T) {
	inBubble(t, func(a *app) {
		m := &Mailer{}
		a.ok(a.Register(m))
		a.start()
		for i := range 50 {
			region := uint8(i % 2)
			a.ok(m.Mails.Put(a.Context(), strconv.Itoa(i), must(trigger.After(0)), Mail{Tenant: "a", Region: &region}))
		}
		status := func() scheduling.Status {
			synctest.Wait()
			listed, _ := a.Registrar().Find("Mailer.Send")
			return listed.Status
		}
		assert.Equal(a, scheduling.LimitWait{Limit: "partner: 10/s", Waiting: 40}, status().Limited)

		a.props["scheduling.tasks.Mailer.Send.limit"] = "partner: 20/s"
		require.ErrorContains(a, a.Reload(a.Context()), `limit "partner: 10/s": task "Mailer.Send" states it as "partner: 20/s"; make them alike`)
		assert.EqualValues(a, 10, status().Runs)

		a.props["scheduling.tasks.Mailer.Sync.limit"] = " Partner : 20 / second "
		a.ok(a.Reload(a.Context()))
		assert.EqualValues(a, 20, status().Runs)

		a.props["scheduling.tasks.Mailer.Send.limit"] = "3/h per group"
		a.props["scheduling.tasks.Mailer.Send.group-by"] = "Region"
		a.ok(a.Reload(a.Context()))
		time.Sleep(time.Minute)
		assert.Equal(a, scheduling.LimitWait{Limit: "3/h per group", Waiting: 24, Groups: []string{"0", "1"}}, status().Limited)
	})
}

type wronglyLimited struct {
	A scheduling.Instances[Mail]   `method:"Send" name:"a" groupBy:"tenant"`
	B scheduling.Instances[Mail]   `method:"Send" name:"b" groupBy:"Tags"`
	C scheduling.Instances[Mail]   `method:"Send" name:"c" groupBy:"Secret"`
	D scheduling.Instances[string] `method:"Note" name:"d" groupBy:"Tenant"`
}

type wronglyTagged struct {
	wronglyLimited
	E scheduling.Instances[Mail] `method:"Send" limit:"1 per group"`
	_ scheduling.Scheduled       `method:"Sync" cron:"@daily" limit:"1 per group"`
	_ scheduling.Scheduled       `method:"Sync" cron:"@daily" limit:"10/week" groupBy:"Tenant"`
}

func (*wronglyLimited) Send(Mail)   {}
func (*wronglyLimited) Note(string) {}
func (*wronglyLimited) Sync()       {}

func TestStartExplainsAWrongLimitOrGroup(t *testing.T) {
	for component, wanted := range map[any][]string{
		&wronglyLimited{}: {
			`groupBy "tenant": postprocessor_test.Mail has no such field (did you mean "Tenant"?)`, `groupBy "Tags": that field of postprocessor_test.Mail is no string or integer`,
			`groupBy "Secret": that field of postprocessor_test.Mail has json:"-"`, `groupBy "Tenant": string has no such field; make the data a struct`,
		},
		&wronglyTagged{}: {
			`limit "1 per group": it has no groups; name a field of the data with groupBy`, `limit "1 per group": only instances have groups`,
			`limit "10/week": "week" is no period`, `groupBy goes only on a scheduling.Instances field`,
		},
	} {
		inBubble(t, func(a *app) {
			a.ok(a.Register(component))
			err := a.Start(a.Context())
			for _, want := range wanted {
				assert.ErrorContains(a, err, want)
			}
		})
	}
}
