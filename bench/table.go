package main

// A scenario is one kind of process; each of its rows is a figure that it reports.
type scenario struct {
	id         string
	contenders []string
	// short is set if it is part of the short form.
	short bool
	run   func(contender string) figures
	rows  []row
}

type row struct{ figure, label string }

func scenarios(short bool) []scenario {
	const n = 100_000
	all, alone := schedulers(), []string{ours}
	seconds, firings := int64(15), 6
	if short {
		seconds, firings = 2, 4
	}
	nextRows := []row{{"nextAllocs", "cron Next, allocations"}}
	for _, expr := range expressions() {
		nextRows = append(nextRows, row{expr, "cron Next `" + expr + "`, ns"})
	}
	churnOf := func(n int) func(string) figures {
		return func(c string) figures { return churn(newContender(c, 2*n, 1), n) }
	}
	scaled := func(id, size string, n int) scenario {
		return scenario{id: id, contenders: alone, run: churnOf(n), rows: []row{
			{"schedule", size + " tasks: schedule, ns"}, {"cancel", size + " tasks: cancel, ns"}, {"heap", size + " tasks: heap a task, B"},
		}}
	}
	return []scenario{
		{id: "churn", contenders: all, short: true, run: churnOf(n), rows: []row{
			{"schedule", "schedule, ns"}, {"cancel", "cancel, ns"}, {"load", "load and start, ns a task"},
			{"heap", "heap for a pending rate task, B"}, {"goroutines", "goroutines while all wait"},
		}},
		{
			id: "custom", contenders: []string{ours, "robfig/cron", "netresearch"}, short: true,
			run:  func(c string) figures { return churn(withCustomTriggers(newContender(c, 2*n, 1)), n) },
			rows: []row{{"both", "a custom trigger: schedule and cancel, ns"}, {"heap", "a custom trigger: heap for a pending task, B"}},
		},
		{id: "idle", contenders: all, run: func(c string) figures { return idle(c, n) }, rows: []row{
			{"cronHeap", "heap for a pending cron task, B"}, {"idle", "idle CPU, % of a core"},
		}},
		{id: "firing", contenders: all, short: true, run: func(c string) figures { return firing(c, n, seconds) }, rows: []row{
			{"cpu", "1 s period: CPU a firing, ns"}, {"allocs", "1 s period: allocations a firing"},
			{"p99", "1 s period: p99 lateness, ms"}, {"delivered", "1 s period: delivered, %"},
			{"runHeap", "1 s period: heap for a task that has run, B"},
		}},
		{id: "herd", contenders: all, short: true, run: func(c string) figures { return herd(c, n, 1, firings) }, rows: []row{
			{"first", "a cron herd's first firing: drained in, ms"}, {"later", "a later firing: drained in, ms"},
		}},
		{id: "herd64", contenders: alone, run: func(c string) figures { return herd(c, n, 64, firings) }, rows: []row{
			{"later", "the same with 64 workers, ms"},
		}},
		{id: "instances", contenders: alone, short: true, run: func(string) figures { return instances(n) }, rows: []row{
			{"put", "instances: put, ns"}, {"delete", "instances: delete, ns"}, {"heap", "instances: heap for one that waits, B"},
			{"status", "instances: their method's status, ms"}, {"run", "instances: CPU to run one of a backlog, ns"},
		}},
		{id: "next", contenders: []string{ours, "robfig/cron", "netresearch"}, short: true, run: next, rows: nextRows},
		ruleScenario(),
		{
			// gocron is left out, since it falls far behind with a tenth as many.
			id: "million", contenders: []string{ours, "robfig/cron", "netresearch", "AfterFunc"},
			run: func(c string) figures { return firing(c, 10*n, seconds) },
			rows: []row{
				{"delivered", "1,000,000 tasks, 1 s period: delivered, %"}, {"p99", "1,000,000 tasks, 1 s period: p99 lateness, ms"},
				{"cpu", "1,000,000 tasks, 1 s period: CPU a firing, ns"},
			},
		},
		scaled("churn10k", "10,000", n/10),
		scaled("churn1m", "1,000,000", 10*n),
		{id: "start1k", contenders: alone, run: func(string) figures { return start(1000) }, rows: []row{
			{"start", "Provide and Start, 1,000 components, ms"},
		}},
		{id: "start10k", contenders: alone, short: true, run: func(string) figures { return start(10_000) }, rows: []row{
			{"start", "Provide and Start, 10,000 components, ms"},
		}},
	}
}
