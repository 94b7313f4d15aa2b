package main

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
)

// printHistory measures three replicas whose tasks are always due, with and without the long history.
func (b *bench) printHistory() error {
	var rates [2][]float64
	for range b.rounds {
		for i, options := range [][]cluster.Option{nil, {cluster.WithLongHistory(time.Hour)}} {
			c, err := b.watch(&fleet{size: 3, tasks: b.tasks, trigger: alwaysDue, saturated: true, options: options})
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], c.rate())
		}
	}
	without, with := median(rates[0]), median(rates[1])
	fmt.Printf("Runs a second with the long history: %.0f, which is %.0f%% of the %.0f without\n", with, 100*with/without, without)
	return nil
}

// printPages reads pages from the middle of one task's history, in which one run in a
// hundred has failed.
func (b *bench) printPages() error {
	const pageSize, reads = 50, 200
	ctx := context.Background()
	db, err := sql.Open("pgx", b.url)
	if err != nil {
		return err
	}
	defer db.Close()
	fmt.Println("| Records | A page of 50, ms | Of failures only, ms |\n|--:|--:|--:|")
	for _, n := range []int{b.entries, 10 * b.entries} {
		if err := b.empty(); err != nil {
			return err
		}
		store, err := sqlstore.Postgres(ctx, db)
		if err != nil {
			return err
		}
		err = b.exec(sqlstore.PostgresBatchSchema() + fmt.Sprintf(`INSERT INTO springtime_history (namespace, name, scheduled, id, recorded, outcome, data)
SELECT 'default', 'close', i * 1000000::bigint, 1, i, CASE i %% 100 WHEN 0 THEN 'failed' ELSE 'succeeded' END, repeat('x', 150) FROM generate_series(1, %d) AS i`, n))
		if err != nil {
			return err
		}
		fmt.Printf("| %d |", n)
		for _, outcome := range []string{"", "failed"} {
			var times []float64
			for i := range reads {
				before, began := time.Unix(int64(n/2+i*n/(2*reads)), 0), time.Now()
				page, err := store.(cluster.BatchStore).ReadHistory(ctx, "default", cluster.HistoryEntryQuery{Name: "close", Before: before, Outcome: outcome, Limit: pageSize})
				if err != nil || len(page) != pageSize {
					return fmt.Errorf("a page of %d records: %w", len(page), err)
				}
				times = append(times, time.Since(began).Seconds()*1000)
			}
			fmt.Printf(" %.2f |", median(times))
		}
		fmt.Println()
	}
	return nil
}
