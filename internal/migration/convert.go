package migration

import (
	"fmt"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/plan"
)

// A converter makes the rows of format 2 for one page.
type converter struct {
	part Part
	now  plan.Time
	// related has the rows that [relatedNames] asked for.
	related map[string]Task
	damage  []damage
}

type damage struct {
	store.ID
	err error
}

func (c *converter) convert(page Page) Converted {
	var rows []store.Row
	entries := page.Entries
	if len(page.Instances) > 0 {
		method, _ := decodeMethod(c.related[methodPrefix+c.part.Name]) // Damage is reported when that row is moved.
		for _, old := range page.Instances {
			if row, keep := c.instance(old, method); keep {
				rows = append(rows, row)
			}
		}
	}
	seen := map[string]bool{rosterName: true}
	for _, old := range page.Tasks {
		if row := c.task(old); !seen[row.Name] {
			seen[row.Name] = true
			rows = append(rows, row)
		}
		entries = append(entries, methodEntries(old)...)
	}
	return Converted{rows, entries}
}

// firstVersion is that of every new row. Nobody has read one yet, so any will do.
const firstVersion = 1

// damagedPrefix begins the state of a row that is carried over unread. Without it, text of format 1
// might pass for a state of format 2 that says something else.
const damagedPrefix = "format 1: "

// carryOver gives a row that waits in no queue, and has the old text for its state.
func (c *converter) carryOver(id store.ID, text string, err error) store.Row {
	c.damage = append(c.damage, damage{id, fmt.Errorf("it is kept as it was, and will not run: %w", err)})
	return store.Row{ID: id, Version: firstVersion, State: damagedPrefix + text}
}
