package simulate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/springtime/springtime/test/simulate/check"
)

// This file has the steps in which a run kills its process.

// mostVictims bounds the processes that one poisoning kills, in case the scheduler does not.
const mostVictims = 8

// A poisoning has the runs of a task or an instance send their processes to be killed.
type poisoning struct {
	// key is empty for a task, and for whichever instances run next.
	task, key string
	// lasting is set if it strikes every occurrence, and not only the first.
	lasting bool
	first   *check.Run
	struck  int
	victims chan *process
}

// strikes reports whether the run kills its process. The world's lock is held.
func (n *poisoning) strikes(p *process, r *check.Run) bool {
	if n == nil || r.Task != n.task || n.key != "" && r.Key != n.key {
		return false
	}
	n.first = cmp.Or(n.first, r)
	same := r.Key == n.first.Key && (n.lasting || r.Scheduled == n.first.Scheduled)
	if !same || n.struck == mostVictims {
		return false
	}
	n.struck++
	n.victims <- p
	return true
}

// poison strikes the next occurrence of a task, or all from now on.
func poison(w *world, _ *process, d dice) {
	w.killVictims(&poisoning{task: oneOf(d, w.history.Tasks...), lasting: d.chance(40)}, d)
}

// poisonAmongHealthy puts a few instances for one moment, of which one kills its process.
func poisonAmongHealthy(w *world, p *process, d dice) {
	due, group := check.Schedule{Kind: check.At, Offset: w.now() + time.Second}, d.IntN(1000)
	for i := range 2 + d.IntN(3) {
		w.steps.Go(func() {
			p.callInstance(check.Control{Kind: check.Put, Key: fmt.Sprint("g", group, "-", i), Schedule: due})
		})
	}
	w.killVictims(&poisoning{task: method, key: fmt.Sprint("g", group, "-0")}, d)
}

// killVictims replaces each process that the poisoning strikes, as an orchestrator would.
func (w *world) killVictims(n *poisoning, d dice) {
	n.victims = make(chan *process, mostVictims)
	w.locked(func() { w.poison = n })
	for {
		select {
		case p := <-n.victims:
			time.Sleep(d.upTo(50 * time.Millisecond)) // Other runs begin meanwhile.
			if p.retire() {
				p.kill()
				w.start(w.current())
			}
		case <-w.calm:
			return
		}
	}
}
