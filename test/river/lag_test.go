package river_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
	"github.com/springtime/springtime/trigger"
)

// BenchmarkStartLag measures how long after its logical time a run begins, on three
// clients with River's defaults. Give the number of runs, as in -benchtime 60x.
func BenchmarkStartLag(b *testing.B) {
	for _, c := range []struct {
		tasks  int
		period time.Duration
	}{
		{1, time.Second},
		{20, 12 * time.Second}, // long enough to go through River's leader
	} {
		b.Run(fmt.Sprintf("%d every %v", c.tasks, c.period), func(b *testing.B) {
			f := fleetOn(b, servers.For(b, servers.Postgres), "")
			nodes := []*node{f.node(), f.node(), f.node()}
			for i := range c.tasks {
				first := c.period + c.period*time.Duration(i)/time.Duration(c.tasks)
				task := scheduling.Task{Name: fmt.Sprint(i), Trigger: must(trigger.FixedRate(c.period, trigger.InitialDelay(first)))}
				for _, n := range nodes {
					n.schedule(task)
				}
			}
			var lags []time.Duration
			for b.Loop() {
				r := f.awaitRuns(len(lags) + 1)[len(lags)]
				lags = append(lags, r.start.Sub(r.Scheduled))
			}
			slices.Sort(lags)
			require.Positive(b, lags[0])
			b.ReportMetric(0, "ns/op")
			for unit, percent := range map[string]int{"p50-ms": 50, "p95-ms": 95, "max-ms": 100} {
				b.ReportMetric(lags[(len(lags)-1)*percent/100].Seconds()*1000, unit)
			}
		})
	}
}

// BenchmarkIdle counts the row updates of a scheduler whose 2,000 tasks all wait. Each
// iteration is a second, as in -benchtime 30x.
func BenchmarkIdle(b *testing.B) {
	f := fleetOn(b, servers.For(b, servers.Postgres), "idle")
	n := f.node()
	for i := range 2000 {
		n.schedule(scheduling.Task{Name: fmt.Sprint(i), Trigger: later(time.Hour)})
	}
	writes := f.countWrites()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(writes())/b.Elapsed().Seconds(), "updates/s")
}
