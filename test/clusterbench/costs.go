package main

import (
	"errors"
	"fmt"
	"time"
)

// printFleet measures the same steady load on more and more replicas.
func (b *bench) printFleet() error {
	const tasks, perSecond = 1000, 100
	fmt.Println("| Replicas | Runs/s | Queries a run | Lost claims a run | Start lag, p95 ms |\n|--:|--:|--:|--:|--:|")
	for _, size := range b.sizes(3, 10, 20, 50) {
		c, err := b.watch(&fleet{size: size, tasks: tasks, trigger: steady(tasks, perSecond)})
		if err = errors.Join(err, c.ran()); err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f | %.2f | %.2f | %.1f |\n", size, c.rate(), c.queries/c.runs, c.lost/c.runs, quantile(c.lags, 0.95))
	}
	return nil
}

func (c counts) ran() error {
	if c.runs == 0 {
		return errors.New("nothing ran")
	}
	return nil
}

// printDeploy replaces the replicas one by one, with ones on which every schedule has changed.
func (b *bench) printDeploy() error {
	const tasks, step = 1000, time.Second
	fmt.Println("| Replicas | Rows read for each task in a deploy | For each task and replica |\n|--:|--:|--:|")
	for _, size := range b.sizes(3, 10, 20) {
		f := &fleet{size: size, tasks: tasks, trigger: rarely(0)}
		err := b.during(f, func() error {
			f.trigger = rarely(1)
			f.take()
			for range size {
				if err := errors.Join(f.startOne(), f.stopOldest()); err != nil {
					return err
				}
				time.Sleep(step)
			}
			time.Sleep(settling)
			read := f.take().rowsRead / tasks
			fmt.Printf("| %d | %.1f | %.1f |\n", size, read, read/float64(size))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// printLag measures three replicas that start 20 runs a second, before and after rows of
// tasks that none of them has come due.
func (b *bench) printLag() error {
	const foreign = 200_000
	f := &fleet{size: 3, tasks: b.tasks, trigger: steady(b.tasks, 20)}
	row := func(others int) error {
		c := f.over(2 * b.span)
		if err := c.ran(); err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f | %.1f | %.1f | %.1f |\n", others, c.runs, median(c.lags), quantile(c.lags, 0.95), quantile(c.lags, 1))
		return nil
	}
	fmt.Println("| Due rows that no replica has | Runs | Start lag, p50 ms | p95 | Longest |\n|--:|--:|--:|--:|--:|")
	return b.during(f, func() error {
		if err := row(0); err != nil {
			return err
		}
		err := b.exec(fmt.Sprintf(`INSERT INTO springtime_tasks (namespace, name, version, replaces, due, data)
SELECT namespace, 'removed-' || i, 1 + (random() * 1e18)::bigint, 0, (extract(epoch FROM now()) - 3600) * 1000000 + i, data
FROM springtime_tasks, generate_series(1, %d) AS i WHERE name = 'tenant-0'`, foreign))
		// Such rows are old, so the server's work on new ones is not part of their cost.
		if err = errors.Join(err, b.exec(`VACUUM ANALYZE`), b.exec(`CHECKPOINT`)); err != nil {
			return err
		}
		time.Sleep(settling)
		return row(foreign)
	})
}

func (b *bench) printIdle() error {
	for _, tasks := range []int{10, b.tasks} {
		c, err := b.watch(&fleet{size: 1, tasks: tasks, trigger: rarely(0)})
		if err != nil {
			return err
		}
		fmt.Printf("Queries a second from an idle replica with %d tasks: %.1f\n", tasks, c.queries/c.seconds)
	}
	return nil
}
