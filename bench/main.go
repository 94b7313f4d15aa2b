// Command bench measures springtime beside its peers, or beside another commit, and prints a
// Markdown table. Each measurement is a process of its own, capped in time and memory. Contenders
// take turns, and the table holds the median of the rounds.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	timeCap   = time.Minute
	memoryCap = 4 << 30
)

func main() {
	rounds := flag.Int("rounds", 3, "how often to take each measurement")
	only := flag.String("only", "", "a pattern for the scenario/contender pairs to run")
	short := flag.Bool("short", false, "run the main scenarios for a short while, and no peer")
	baseProgram := flag.String("base", "", "this program as built against another commit; the script run builds it")
	child := flag.String("one", "", "run this scenario/contender pair here, and print JSON")
	profile := flag.String("cpuprofile", "", "with -one, write a CPU profile to this file")
	flag.Parse()
	if *child != "" {
		measure(scenarios(*short), *child, *profile)
		return
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatalf("-only: %v", err)
	}

	columns := append(schedulers(), rruleGo)
	if *short {
		columns = []string{ours}
	}
	if *baseProgram != "" {
		columns = slices.Insert(columns, 1, base)
	}
	fmt.Printf("%s, %s/%s, %d cores, medians of %d\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds)
	printHeader(columns)
	for _, s := range scenarios(*short) {
		if *short && !s.short {
			continue
		}
		results := map[string][]figures{}
		for range *rounds {
			for _, column := range columns {
				program, name := must(os.Executable()), column
				if column == base {
					program, name = *baseProgram, ours
				}
				pair, earlier := s.id+"/"+name, results[column]
				capped := len(earlier) > 0 && earlier[0] == nil
				if slices.Contains(s.contenders, name) && pattern.MatchString(pair) && !capped {
					results[column] = append(earlier, spawn(program, "-one", pair, "-short="+strconv.FormatBool(*short)))
				}
			}
		}
		if len(results) > 0 {
			printRows(s.rows, columns, results)
		}
	}
}

// spawn gives nil for a measurement that hit a cap.
func spawn(program string, args ...string) (f figures) {
	ctx, cancel := context.WithTimeout(context.Background(), timeCap)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		log.Panicf("%s: %v", cmd, err)
	}
	check(json.Unmarshal(out, &f))
	return f
}

func measure(all []scenario, pair, profile string) {
	id, name, _ := strings.Cut(pair, "/")
	i := slices.IndexFunc(all, func(s scenario) bool { return s.id == id && slices.Contains(s.contenders, name) })
	if i < 0 {
		log.Fatalf("-one %q: no such scenario/contender; try churn/%s", pair, ours)
	}
	if profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(profile))))
		defer pprof.StopCPUProfile()
	}
	if id != "idle" {
		go capMemory()
	}
	check(json.NewEncoder(os.Stdout).Encode(all[i].run(name)))
}

func capMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(500 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > memoryCap {
			fmt.Println("null")
			os.Exit(0)
		}
	}
}
