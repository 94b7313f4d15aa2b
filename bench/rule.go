//go:build !basic

package main

import (
	"fmt"
	"log"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/springtime/springtime/trigger"
)

// An agedRule is a recurrence rule that began some years ago.
type agedRule struct {
	text  string
	years int
}

func (r agedRule) label() string { return fmt.Sprintf("`%s`, %d y old", r.text, r.years) }

func rules() []agedRule {
	return []agedRule{
		{"FREQ=DAILY", 1}, {"FREQ=DAILY", 30}, {"FREQ=WEEKLY", 1}, {"FREQ=WEEKLY;BYDAY=MO,WE,FR", 1},
		{"FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", 1},
	}
}

func ruleScenario() scenario {
	s := scenario{id: "rule", contenders: []string{ours, rruleGo}, run: nextOfRules}
	for _, rule := range rules() {
		s.rows = append(s.rows, row{rule.label(), "rule Next " + rule.label() + ", ns"})
	}
	return s
}

// nextOfRules times the search for a rule's next occurrence.
func nextOfRules(name string) figures {
	from, f := comingWeek(), figures{}
	for _, rule := range rules() {
		year, month, day := from[0].Date()
		start := time.Date(year-rule.years, month, day, 9, 0, 0, 0, from[0].Location())
		options := must(rrule.StrToROption(rule.text))
		options.Dtstart = start
		peer := must(rrule.NewRRule(*options))
		own := must(trigger.RRule(rule.text, trigger.StartAt(start), trigger.In(start.Location())))

		steps := map[string]func(time.Time) time.Time{
			ours:    func(now time.Time) time.Time { at, _ := own.Next(trigger.Context{Now: now}); return at },
			rruleGo: func(now time.Time) time.Time { return peer.After(now, false) },
		}
		if a, b := steps[ours](from[0]), steps[rruleGo](from[0]); !a.Equal(b) {
			log.Panicf("%s: the contenders give %v and %v", rule.label(), a, b)
		}
		step := steps[name]
		f[rule.label()], _ = timed(200_000, func(i int) { step(from[i%len(from)]) })
	}
	return f
}
