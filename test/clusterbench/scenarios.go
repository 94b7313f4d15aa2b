package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/test/clusterbench/job"
)

// A scenario is one table. Its name is also that of its job in the program measure.
type scenario struct {
	name, title string
	// Each number of replicas is measured with each size. The label is a format that takes the two.
	replicas, sizes []int
	label           string
	// inRounds is for the rates, which vary most from one measurement to the next.
	inRounds bool
	peer     peer
	// unreleased is for what the last release cannot do, and anyStore for what needs no PostgreSQL.
	unreleased, anyStore bool
}

// A peer is another product that does like work, or this one without a feature.
type peer string

const (
	pgbench  peer = "pgbench"
	river    peer = "River"
	noWaking peer = "Without waking"
	plain    peer = "Without"
)

func scenarios() []scenario {
	const byReplicas, bySize = "Replicas: %[1]d", "%[2]d"
	one, three, fleets := []int{1}, []int{3}, []int{3, 10, 20, 50}
	return append([]scenario{
		{
			name: "tasks", title: "Tasks that are always due, beside single-row updates on as many connections",
			replicas: []int{1, 3, 20}, sizes: []int{10_000}, label: "Replicas: %d, tasks: %d", inRounds: true, peer: pgbench, anyStore: true,
		},
		{
			name: "history", title: "Tasks that are always due, with the long history",
			replicas: three, sizes: []int{10_000}, label: "Replicas: %d, tasks: %d", inRounds: true,
		},
		{
			name: "instances", title: "A backlog of one-time instances, until the last result is stored",
			replicas: three, sizes: []int{50_000}, label: "Replicas: %d, instances: %d", inRounds: true, peer: river, anyStore: true,
		},
		{
			name: "complete", title: "A backlog of runs that each commit a row together with their own success",
			replicas: three, sizes: []int{20_000}, label: "Replicas: %d, instances: %d", inRounds: true, peer: river, unreleased: true,
		},
		{
			name: "puts", title: "Puts of new instances",
			replicas: []int{1, 8}, sizes: one, label: "Callers: %[1]d", inRounds: true, peer: river, anyStore: true,
		},
		{
			name: "put-all", title: "New instances, put one at a time and all at once",
			replicas: one, sizes: []int{50_000}, label: bySize, inRounds: true, unreleased: true, anyStore: true,
		},
		{
			name: "waking", title: "Puts for now by another process than the replicas",
			replicas: []int{8}, sizes: one, label: "Callers: %[1]d", inRounds: true, peer: noWaking, unreleased: true, anyStore: true,
		},
		{name: "fleet-tasks", title: "100 runs of tasks a second", replicas: fleets, sizes: []int{1000}, label: byReplicas},
		{name: "fleet-instances", title: "100 runs of recurring instances a second", replicas: fleets, sizes: []int{1000}, label: byReplicas},
		{name: "idle", title: "Tasks that are not due", replicas: []int{1, 10}, sizes: []int{10, 10_000}, label: "Replicas: %d, tasks: %d"},
		{name: "stored", title: "Instances that are not due, on one replica", replicas: one, sizes: []int{100_000, 1_000_000}, label: bySize},
		{name: "foreign-tasks", title: "20 runs a second, beside due tasks that no replica has", replicas: three, sizes: []int{0, 200_000}, label: bySize},
		{name: "foreign-instances", title: "20 runs a second, beside due instances that no replica has", replicas: three, sizes: []int{0, 200_000}, label: bySize},
		{name: "backlog", title: "20 runs a second, beside the backlog of a slow method", replicas: three, sizes: []int{0, 200_000}, label: bySize},
		{name: "shards", title: "Shards that each fail once, on three replicas", replicas: three, sizes: []int{1000, 10_000}, label: bySize},
		{name: "followers", title: "Occurrences that wait for a paused follower and then run, on three replicas", replicas: three, sizes: []int{1000, 10_000}, label: bySize},
		{name: "spread", title: "How 12 shards spread over idle replicas", replicas: three, sizes: []int{20}, label: "Replicas: %d, occurrences: %d"},
		{name: "deploy", title: "A rolling deploy that changes every schedule", replicas: []int{3, 10, 20}, sizes: []int{1000}, label: "Replicas: %d, tasks: %d"},
		{name: "pages", title: "Pages of 50 from a task's long history, in which 1% failed", replicas: one, sizes: []int{20_000, 200_000}, label: bySize},
		{name: "soon", title: "From a Put for now to the start of its run", replicas: []int{1, 3}, sizes: one, label: byReplicas, anyStore: true},
		{name: "snapshot-once", title: "One-time instances put each second, under a held snapshot", replicas: three, sizes: []int{2000}, label: bySize, unreleased: true},
		{name: "snapshot-minute", title: "Instances due each minute, under a held snapshot", replicas: three, sizes: []int{100_000}, label: bySize, unreleased: true},
		{name: "snapshot-second", title: "Instances due each second, under a held snapshot", replicas: three, sizes: []int{2000}, label: bySize, unreleased: true},
	}, limitScenarios()...)
}

func scenarioNames() (names []string) {
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	return names
}

// choose gives the scenarios that a list names, or if it is empty all that the store can run.
func choose(list string, store job.Store) (chosen []scenario, _ error) {
	if !slices.Contains([]job.Store{job.Postgres, job.MySQL, job.Redis}, store) {
		return nil, fmt.Errorf("-store: there is no store %q; choose postgres, mysql or redis", store)
	}
	needsPostgres := func(s scenario) bool { return store != job.Postgres && !s.anyStore }
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i := slices.Index(scenarioNames(), strings.ToLower(name))
		if i < 0 {
			return nil, fmt.Errorf("-only: there is no scenario %q; choose from %s", name, strings.Join(scenarioNames(), ", "))
		}
		if needsPostgres(scenarios()[i]) {
			return nil, fmt.Errorf("-only: the scenario %q needs -store postgres", name)
		}
		chosen = append(chosen, scenarios()[i])
	}
	if chosen == nil {
		return slices.DeleteFunc(scenarios(), needsPostgres), nil
	}
	return chosen, nil
}
