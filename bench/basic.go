//go:build basic

package main

// This file stands in for the scenarios that a commit without instances or rules cannot compile.

func instances(int) figures { return figures{} }

func ruleScenario() scenario {
	return scenario{id: "rule", contenders: []string{ours}, run: func(string) figures { return figures{} }}
}
