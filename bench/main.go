// Command bench measures springtime beside its peers and prints a Markdown table.
// Each measurement is a process of its own, capped in time and memory. Contenders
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
	child := flag.String("one", "", "run this scenario/contender pair here, and print JSON")
	profile := flag.String("cpuprofile", "", "with -one, write a CPU profile to this file")
	releasedProgram := flag.String("released", "", "this program as built against the released commit; make bench builds it")
	flag.Parse()
	if *child != "" {
		measure(*child, *profile)
		return
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatalf("-only: %v", err)
	}

	fmt.Printf("%s, %s/%s, %d cores, medians of %d\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds)
	fmt.Printf("| Measure | %s |\n|---%s|\n", strings.Join(contenderNames(), " | "), strings.Repeat("|--:", len(contenderNames())))
	for _, s := range scenarios() {
		results := map[string][]figures{}
		for range *rounds {
			for _, name := range s.contenders {
				program := must(os.Executable())
				if name == released {
					program = *releasedProgram
				}
				// One that hit a cap is not tried again.
				if earlier := results[name]; program != "" && pattern.MatchString(s.id+"/"+name) && (len(earlier) == 0 || earlier[0] != nil) {
					results[name] = append(earlier, spawn(program, s.id+"/"+name))
				}
			}
		}
		if len(results) > 0 {
			printRows(s.rows, results)
		}
	}
}

// spawn gives nil for a measurement that hit a cap.
func spawn(program, pair string) (f figures) {
	ctx, cancel := context.WithTimeout(context.Background(), timeCap)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-one", pair)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		log.Panicf("%s: %v", pair, err)
	}
	check(json.Unmarshal(out, &f))
	return f
}

func measure(pair, profile string) {
	id, name, _ := strings.Cut(pair, "/")
	i := slices.IndexFunc(scenarios(), func(s scenario) bool { return s.id == id && slices.Contains(s.contenders, name) })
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
	check(json.NewEncoder(os.Stdout).Encode(scenarios()[i].run(name)))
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

func printRows(rows []row, results map[string][]figures) {
	for _, r := range rows {
		cells := []string{r.label}
		for _, name := range contenderNames() {
			cells = append(cells, median(results[name], r.figure))
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
}

func median(runs []figures, figure string) string {
	var values []float64
	for _, f := range runs {
		if f == nil {
			return "over cap"
		}
		if value, ok := f[figure]; ok {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	slices.Sort(values)
	m := values[len(values)/2]
	if m >= 100 {
		return strconv.FormatFloat(m, 'f', 0, 64)
	}
	return strconv.FormatFloat(m, 'g', 3, 64)
}
