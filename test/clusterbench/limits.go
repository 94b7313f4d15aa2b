package main

func limitScenarios() []scenario {
	const label = "Replicas: %d, instances: %d"
	drain := func(name, title string) scenario {
		return scenario{name: name, title: title, replicas: []int{3}, sizes: []int{50_000}, inRounds: true, peer: plain}
	}
	all := []scenario{
		drain("groups", "A backlog in 1,000 groups"),
		drain("groups-herd", "A backlog in 1,000 groups that came due at one stated time"),
		drain("group-limit", "A backlog in 1,000 groups, under a limit for each"),
		drain("loose-limit", "A backlog under a limit of runs at once and a rate, neither of which binds"),
		{name: "bound-rate", title: "A backlog under a rate", replicas: []int{1, 3}, sizes: []int{20_000, 200_000}},
		{name: "bound-runs", title: "A backlog of runs of 50 to 150 ms, under a limit of runs at once", replicas: []int{1, 3}, sizes: []int{20_000, 200_000}},
		{name: "quiet", title: "A quiet group beside another's backlog, and as many idle groups", replicas: []int{3}, sizes: []int{1_000_000}},
		{name: "quiet-herd", title: "A quiet group beside another's backlog that came due at one stated time", replicas: []int{3}, sizes: []int{200_000}},
	}
	for i := range all {
		all[i].label, all[i].unreleased, all[i].anyStore = label, true, true
	}
	return all
}
