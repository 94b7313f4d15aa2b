package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/test/servers"
)

// pgbench counts a prepared, committed update of one row as a run.
func (b *bench) pgbench(ctx context.Context, j job.Job) ([]job.Figure, error) {
	program, err := servers.Find("pgbench", "postgresql")
	if err != nil {
		return nil, err
	}
	err = b.exec(ctx, fmt.Sprintf(`CREATE TABLE counters (id int PRIMARY KEY, n bigint);
INSERT INTO counters SELECT id, 0 FROM generate_series(1, %d) id; ANALYZE counters`, j.Size))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, "-n", "-M", "prepared", "-f", "-",
		"-c", strconv.Itoa(j.Replicas*job.Connections), "-T", strconv.Itoa(int(j.Span.Seconds())), j.URL)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("\\set id random(1, %d)\nUPDATE counters SET n = n + 1 WHERE id = :id;\n", j.Size))
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	tps := regexp.MustCompile(`tps = ([\d.]+)`).FindSubmatch(output)
	if tps == nil {
		return nil, fmt.Errorf("it gave no rate:\n%s", output)
	}
	rate, err := strconv.ParseFloat(string(tps[1]), 64)
	return []job.Figure{{Name: job.RunRate, Value: rate}}, err
}
