package scheduling_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// The model is the pool as a scan over a list, one second at a time.
type model struct {
	tasks     []*modelTask
	size, now int
}

type modelTask struct {
	name            string
	future          scheduling.Future
	kind            trigger.Kind
	period, takes   int
	due, ends       int
	running, halted bool
	starts          []float64
}

func (m *model) tick() (active, pending int) {
	for _, t := range m.tasks {
		if start := t.ends - t.takes; t.running && t.ends == m.now {
			t.running = false
			switch t.kind {
			case trigger.KindFixedRate:
				t.due += ((start-t.due)/t.period + 1) * t.period
			case trigger.KindFixedDelay:
				t.due = t.ends + t.period
			default:
				t.halted = true
			}
		}
		if t.running {
			active++
		}
	}
	waiting := slices.DeleteFunc(slices.Clone(m.tasks), func(t *modelTask) bool { return t.running || t.halted })
	slices.SortStableFunc(waiting, func(a, b *modelTask) int { return a.due - b.due })
	for len(waiting) > 0 && waiting[0].due <= m.now && active < m.size {
		t := waiting[0]
		t.running, t.ends, t.starts = true, m.now+t.takes, append(t.starts, float64(m.now))
		waiting, active = waiting[1:], active+1
	}
	return active, len(waiting)
}

func (m *model) schedule(r *rig, random *rand.Rand) {
	first := random.IntN(6)
	t := &modelTask{name: fmt.Sprint(len(m.tasks)), takes: 1 + random.IntN(3), due: m.now + first}
	t.period = 4 + random.IntN(6)
	t.kind = []trigger.Kind{trigger.KindFixedRate, trigger.KindFixedDelay, trigger.KindOneTime}[random.IntN(3)]
	d := trigger.Description{Kind: t.kind, Period: time.Duration(t.period) * second, InitialDelay: time.Duration(first) * second}
	t.future = r.add(t.name, must(d.Trigger()), takes(time.Duration(t.takes)*second))
	m.tasks = append(m.tasks, t)
}

func TestThePoolAgreesWithAModel(t *testing.T) {
	for seed := range uint64(150) {
		inBubble(t, func(r *rig) {
			random, m := rand.New(rand.NewPCG(seed, 1)), &model{size: 1}
			for range 40 + random.IntN(120) {
				switch op := random.IntN(10); {
				case op < 3:
					m.schedule(r, random)
				case op < 5 && len(m.tasks) > 0:
					t := m.tasks[random.IntN(len(m.tasks))]
					stops := !t.halted && (!t.running || t.kind != trigger.KindOneTime)
					require.Equal(r, stops, t.future.Cancel(), "seed %d", seed)
					t.halted = true
				case op < 6:
					m.size = 1 + random.IntN(5)
					require.NoError(r, r.pool.SetPoolSize(m.size))
				default:
					m.now++
				}
				r.until(float64(m.now))
				active, pending := m.tick()
				require.Equal(r, [2]int{active, pending}, [2]int{r.pool.ActiveCount(), r.pool.PendingCount()}, "seed %d at %d s", seed, m.now)
			}

			require.NoError(r, r.pool.Shutdown(r.Context()))
			for _, t := range m.tasks {
				if t.running {
					m.now = max(m.now, t.ends)
				}
				require.Equal(r, t.starts, r.startsOf(t.name), "seed %d, task %s", seed, t.name)
				require.True(r, closed(t.future.Done()))
			}
			require.Equal(r, time.Duration(m.now)*second, time.Since(r.began), "seed %d: shutdown waits for the last run", seed)
		})
	}
}

// Thousands of tasks take the queue through its growing and shrinking.
func TestManyTasksEachRunOnTime(t *testing.T) {
	inBubble(t, func(r *rig) {
		random := rand.New(rand.NewPCG(7, 7))
		futures, periods := make([]scheduling.Future, 6000), make([]int, 6000)
		for i := range futures {
			periods[i] = []int{10, 10, 10, 1 + random.IntN(20)}[random.IntN(4)]
			phase := trigger.InitialDelay(time.Duration(1 + random.IntN(1e8)))
			futures[i] = r.add(fmt.Sprint(i), rate(time.Duration(periods[i])*second, phase), nothing)
		}
		r.until(20.5)
		for i, future := range futures {
			if i%50 != 0 {
				future.Cancel()
			}
		}
		r.until(60.5)
		for i, period := range periods {
			runs, seconds := r.runsOf(fmt.Sprint(i)), 20
			if i%50 == 0 {
				seconds = 60
			}
			require.Len(r, runs, seconds/period+1)
			require.False(r, slices.ContainsFunc(runs, func(run scheduling.Run) bool { return run.Lateness != 0 }))
		}
	})
}

// A bubble cannot end while a goroutine is left, so this checks for leaks too.
func TestEveryOperationFromManyGoroutines(t *testing.T) {
	for seed := range uint64(20) {
		inBubble(t, func(r *rig) {
			var futures [12]atomic.Pointer[scheduling.Controller]
			var inFlight atomic.Int32
			var stopped atomic.Bool
			triggers := []trigger.Trigger{rate(second), delay(second), cron("* * * * * *"), after(second), trigger.Func(rate(second).Next)}
			schedule := func(random *rand.Rand) (scheduling.Future, error) {
				var alone atomic.Bool
				return r.pool.Schedule(scheduling.Task{
					Trigger: triggers[random.IntN(len(triggers))], Policy: scheduling.Policy{Retries: random.IntN(2)},
					Run: func(context.Context) error {
						assert.False(r, alone.Swap(true), "a task overlapped itself")
						assert.False(r, stopped.Load(), "a run began after Shutdown")
						assert.LessOrEqual(r, inFlight.Add(1), int32(4))
						time.Sleep(second / 2)
						inFlight.Add(-1)
						alone.Store(false)
						return errBroken
					},
				})
			}
			var users sync.WaitGroup
			for user := range uint64(8) {
				users.Go(func() {
					random, ctx := rand.New(rand.NewPCG(seed, user)), r.Context()
					for range 150 {
						slot := &futures[random.IntN(len(futures))]
						if slot.Load() == nil || random.IntN(10) == 0 {
							if future, err := schedule(random); err == nil {
								c := future.(scheduling.Controller)
								if old := slot.Swap(&c); old != nil {
									(*old).Cancel()
								}
							}
							continue
						}
						c := *slot.Load()
						[]func(){
							func() { _ = c.Pause(ctx) }, func() { _ = c.Resume(ctx) }, func() { _ = c.RunNow(ctx) },
							func() { _ = c.Interrupt(ctx) }, func() { _ = c.Reschedule(ctx, triggers[random.IntN(len(triggers))]) },
							func() { c.Status() }, func() { _, _ = c.History(ctx) }, func() { c.Done() },
							func() { _ = r.pool.SetPoolSize(1 + random.IntN(4)) },
						}[random.IntN(9)]()
						time.Sleep(time.Duration(random.IntN(2)) * second / 2)
					}
				})
			}
			time.Sleep(25 * second)
			require.NoError(r, r.pool.Shutdown(r.Context()))
			stopped.Store(true)
			users.Wait()
			assert.Zero(r, r.pool.ActiveCount()+r.pool.PendingCount())
			for i := range futures {
				assert.True(r, closed((*futures[i].Load()).Done()))
			}
		})
	}
}
