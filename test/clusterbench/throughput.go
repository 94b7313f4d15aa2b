package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/springtime/springtime/test/servers"
)

// printThroughput measures fleets whose tasks are always due.
func (b *bench) printThroughput() error {
	sizes := b.sizes(1, 3, 20)
	seen, updates := map[int][]counts{}, map[int][]float64{}
	for range b.rounds {
		for _, size := range sizes {
			ours, err := b.watch(&fleet{size: size, tasks: b.tasks, trigger: alwaysDue, saturated: true})
			if err != nil {
				return err
			}
			theirs, err := b.pgbench(size * connections)
			if err != nil {
				return err
			}
			seen[size], updates[size] = append(seen[size], ours), append(updates[size], theirs)
		}
	}
	of := func(size int, figure func(counts) float64) float64 {
		var figures []float64
		for _, c := range seen[size] {
			figures = append(figures, figure(c))
		}
		return median(figures)
	}
	fmt.Println("| Replicas | Runs/s | pgbench updates/s | Ratio | Of the rate at 3 | Queries a run | Lost claims a run |\n|--:|--:|--:|--:|--:|--:|--:|")
	for _, size := range sizes {
		rate, theirs := of(size, counts.rate), median(updates[size])
		fmt.Printf("| %d | %.0f | %.0f | %.2f | %.0f%% | %.2f | %.2f |\n", size, rate, theirs, rate/theirs, 100*rate/of(3, counts.rate),
			of(size, func(c counts) float64 { return c.queries / c.runs }), of(size, func(c counts) float64 { return c.lost / c.runs }))
	}
	return nil
}

// pgbench gives prepared, committed single-row updates a second.
func (b *bench) pgbench(connections int) (float64, error) {
	program, err := servers.Find("pgbench", "postgresql")
	if err != nil {
		return 0, err
	}
	if err := b.empty(); err != nil {
		return 0, err
	}
	err = b.exec(fmt.Sprintf(`CREATE TABLE counters (id int PRIMARY KEY, n bigint);
INSERT INTO counters SELECT id, 0 FROM generate_series(1, %d) id; ANALYZE counters`, b.tasks))
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(program, "-n", "-M", "prepared", "-f", "-", "-c", strconv.Itoa(connections), "-T", strconv.Itoa(max(int(b.span.Seconds()), 1)), b.url)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\nUPDATE counters SET n = n + 1 WHERE id = :id;\n", b.tasks))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(out)
	if err != nil || tps == nil {
		return 0, fmt.Errorf("pgbench gave no rate: %w\n%s", err, out)
	}
	return strconv.ParseFloat(string(tps[1]), 64)
}
