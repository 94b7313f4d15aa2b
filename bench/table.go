package main

import "slices"

// A scenario is one kind of process; each of its rows is a figure that it reports.
type scenario struct {
	id         string
	contenders []string
	run        func(contender string) figures
	rows       []row
}

type row struct{ figure, label string }

func scenarios() []scenario {
	const n = 100_000
	all := slices.DeleteFunc(contenderNames(), func(name string) bool { return name == rruleGo }) // which is no scheduler
	only := []string{ours, released}
	var ruleRows []row
	for _, rule := range rules() {
		ruleRows = append(ruleRows, row{rule.label(), "rule Next " + rule.label() + ", ns"})
	}
	nextRows := []row{{"nextAllocs", "cron Next, allocations"}}
	for _, expr := range expressions() {
		nextRows = append(nextRows, row{expr, "cron Next `" + expr + "`, ns"})
	}
	scaled := func(id, size string, n int) scenario {
		return scenario{id, only, func(c string) figures { return churn(c, n) }, []row{
			{"schedule", size + " tasks: schedule, ns"}, {"cancel", size + " tasks: cancel, ns"}, {"heap", size + " tasks: heap a task, B"},
		}}
	}
	return []scenario{
		{"churn", all, func(c string) figures { return churn(c, n) }, []row{
			{"schedule", "schedule, ns"}, {"cancel", "cancel, ns"}, {"load", "load and start, ns a task"},
			{"heap", "heap for a pending rate task, B"}, {"goroutines", "goroutines while all wait"},
		}},
		{"idle", all, func(c string) figures { return idle(c, n) }, []row{
			{"cronHeap", "heap for a pending cron task, B"}, {"idle", "idle CPU, % of a core"},
		}},
		{"firing", all, func(c string) figures { return firing(c, n) }, []row{
			{"cpu", "1 s period: CPU a firing, ns"}, {"allocs", "1 s period: allocations a firing"},
			{"p99", "1 s period: p99 lateness, ms"}, {"delivered", "1 s period: delivered, %"},
			{"runHeap", "1 s period: heap for a task that has run, B"},
		}},
		{"herd", all, func(c string) figures { return herd(c, n, 1) }, []row{
			{"first", "a cron herd's first firing: drained in, ms"}, {"later", "a later firing: drained in, ms"},
		}},
		{"herd64", only, func(c string) figures { return herd(c, n, 64) }, []row{{"later", "the same with 64 workers, ms"}}},
		{"next", []string{ours, released, "robfig/cron", "netresearch"}, next, nextRows},
		{"rule", []string{ours, rruleGo}, nextOfRules, ruleRows},
		// gocron is left out, since it falls far behind with a tenth as many.
		{"million", []string{ours, released, "robfig/cron", "netresearch", "AfterFunc"}, func(c string) figures { return firing(c, 10*n) }, []row{
			{"delivered", "1,000,000 tasks, 1 s period: delivered, %"}, {"p99", "1,000,000 tasks, 1 s period: p99 lateness, ms"},
			{"cpu", "1,000,000 tasks, 1 s period: CPU a firing, ns"},
		}},
		scaled("churn10k", "10,000", n/10),
		scaled("churn1m", "1,000,000", 10*n),
		{"start1k", only, func(string) figures { return start(1000) }, []row{{"start", "Provide and Start, 1,000 components, ms"}}},
		{"start10k", only, func(string) figures { return start(10_000) }, []row{{"start", "Provide and Start, 10,000 components, ms"}}},
	}
}
