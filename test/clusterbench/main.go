// Clusterbench measures the cluster scheduler on a throw-away PostgreSQL, beside
// pgbench on the same server with the same number of connections.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/springtime/springtime/test/servers"
)

const tasks = 10_000

func main() {
	rounds := flag.Int("rounds", 3, "interleaved rounds, of which the median is shown")
	span := flag.Duration("span", 10*time.Second, "length of each measurement")
	flag.Parse()
	if err := run(max(*rounds, 1), *span); err != nil {
		log.Fatal(err)
	}
}

func run(rounds int, span time.Duration) error {
	server, err := servers.Postgres()
	if err != nil {
		return err
	}
	defer server.Close()
	b := &bench{url: server.URL, span: span}

	fmt.Println("| Replicas | Workers each | Connections | Runs/s | pgbench updates/s | Ratio |\n|---|---|---|---|---|---|")
	for _, c := range []struct{ replicas, workers, connections int }{{1, 32, 2}, {3, 32, 2}, {1, 500, 2}, {3, 500, 2}} {
		var ours, theirs []float64
		for range rounds {
			runs, err := b.throughput(c.replicas, c.workers, c.connections)
			updates, pgbenchErr := b.pgbench(c.replicas * c.connections)
			if err := errors.Join(err, pgbenchErr); err != nil {
				return err
			}
			ours, theirs = append(ours, runs), append(theirs, updates)
		}
		runs, updates := quantile(ours, 0.5), quantile(theirs, 0.5)
		fmt.Printf("| %d | %d | %d | %.0f | %.0f | %.2f |\n", c.replicas, c.workers, c.replicas*c.connections, runs, updates, runs/updates)
	}

	lags, err := b.lags()
	if err != nil {
		return err
	}
	fmt.Printf("\nStart lag in %d runs: p50 %.1f ms, p95 %.1f ms, max %.1f ms\n", len(lags), quantile(lags, 0.5), quantile(lags, 0.95), quantile(lags, 1))
	for _, n := range []int{10, tasks} {
		queries, err := b.idleQueries(n)
		if err != nil {
			return err
		}
		fmt.Printf("Idle queries a second with %d tasks: %.1f\n", n, queries)
	}
	return nil
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

type bench struct {
	url  string
	span time.Duration
}

func (b *bench) exec(statements string) error {
	db, err := sql.Open("pgx", b.url)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(context.Background(), statements)
	return err
}

// pgbench gives prepared, committed single-row updates a second.
func (b *bench) pgbench(connections int) (float64, error) {
	program, err := servers.Find("pgbench", "postgresql")
	if err != nil {
		return 0, err
	}
	err = b.exec(fmt.Sprintf(`DROP TABLE IF EXISTS counters, springtime_tasks, springtime_format;
CREATE TABLE counters (id int PRIMARY KEY, n bigint);
INSERT INTO counters SELECT id, 0 FROM generate_series(1, %d) id; ANALYZE counters`, tasks))
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(program, "-n", "-M", "prepared", "-f", "-", "-c", strconv.Itoa(connections), "-T", strconv.Itoa(int(b.span.Seconds())), b.url)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\nUPDATE counters SET n = n + 1 WHERE id = :id;\n", tasks))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)
	if err != nil || tps == nil {
		return 0, fmt.Errorf("pgbench gave no rate: %w\n%s", err, out)
	}
	return strconv.ParseFloat(string(tps[1]), 64)
}
