package postprocessor_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/scheduling"
)

type books struct {
	_ scheduling.Scheduled `method:"Accrue" name:"accrue" cron:"*/10 * * * * *" shards:"${shards:2}"`
	_ scheduling.Scheduled `method:"Note" name:"audit" cron:"5/10 * * * * *" zone:"UTC"`
	_ scheduling.Scheduled `method:"Note" name:"post" after:"${first:accrue}"`
	_ scheduling.Scheduled `method:"Note" name:"mail" after:"post"`
	*diary
}

func (b *books) Accrue(ctx context.Context) {
	run, _ := scheduling.RunFrom(ctx)
	b.note(fmt.Sprintf("%d/%d", run.Shard, run.Shards))
}

func TestShardsAndFollowersChangeOnReload(t *testing.T) {
	inBubble(t, func(a *app) {
		a.ok(a.Register(&books{diary: a.diary}))
		a.start()
		assert.ElementsMatch(a, []string{"audit@5", "0/2@10", "1/2@10", "post@10", "mail@10"}, a.after(10))

		a.props["shards"], a.props["first"] = "3", "audit"
		a.ok(a.Reload(a.Context()))
		assert.ElementsMatch(a, []string{"audit@15", "post@15", "mail@15", "0/3@20", "1/3@20", "2/3@20"}, a.after(10))

		// A property of either kind displaces the tag's schedule.
		a.props = map[string]string{"scheduling.tasks.accrue.shards": "", "scheduling.tasks.audit.after": "accrue", "scheduling.tasks.post.cron": "7/10 * * * * *"}
		a.ok(a.Reload(a.Context()))
		assert.ElementsMatch(a, []string{"post@27", "mail@27", "0/0@30", "audit@30"}, a.after(10))

		a.props = map[string]string{"shards": "1", "first": "-"}
		a.ok(a.Reload(a.Context()))
		assert.ElementsMatch(a, []string{"audit@35", "0/1@40"}, a.after(10))

		a.props["first"] = "mail"
		assert.ErrorContains(a, a.Reload(a.Context()), "would wait for each other (post after mail after post)")
		delete(a.props, "first")
		a.ok(a.Reload(a.Context()))
		assert.ElementsMatch(a, []string{"audit@45", "0/1@50", "post@50", "mail@50"}, a.after(10))
	})
}

func TestEachMistakeInABatchIsReportedOnce(t *testing.T) {
	for _, c := range [][3]string{
		{"shards", "0", `shards "0" (from "${shards:2}"): not a number of shards`},
		{"shards", "10001", "shards 10001 is outside 1-10000"},
		{"first", "Accrue", `after "Accrue": no task has that name; did you mean "accrue"?`},
		{"first", "", "the schedule is empty"},
		{"scheduling.tasks.post.zone", "UTC", "it does not go with after; remove it"},
		{"scheduling.tasks.post.initial-delay", "1s", "it does not go with after; remove it"},
		{"scheduling.tasks.accrue.overlap", "allow", "overlap contradicts shards"},
	} {
		inBubble(t, func(a *app) {
			a.props[c[0]] = c[1]
			a.ok(a.Register(&books{diary: a.diary}))
			err := a.Start(a.Context())
			assert.ErrorContains(a, err, c[2])
			assert.NotContains(a, fmt.Sprint(err), "\n")
		})
	}
}
