package scheduling

import (
	"fmt"
	"slices"

	"github.com/springtime/springtime/internal/engine/limit"
)

// A LimitWait tells of due work that a limit holds back. It is zero while there is none.
type LimitWait struct {
	// Limit is the one that holds back the most, such as "partner: 10/s".
	Limit string
	// Waiting counts the runs that wait for it, up to [MaxCount].
	Waiting int
	// Groups names up to ten of the groups that wait, if the limit is one for each group.
	Groups []string
}

// checkLimit reports what is wrong with the task's limits and groups.
func (t *Task) checkLimit() error {
	if t.Instances != nil {
		if err := t.Instances.CheckGroupBy(); err != nil {
			return err
		}
	}
	rules, err := limit.Parse(t.Limit)
	switch {
	case err != nil:
		return fmt.Errorf("limit %.200q: %w", t.Limit, err)
	case !anyPerGroup(rules):
		return nil
	case t.Instances == nil:
		return fmt.Errorf(`limit %q: only instances have groups; remove "per group"`, t.Limit)
	case t.Instances.GroupBy == "":
		return fmt.Errorf(`limit %q: it has no groups; name a field of the data with groupBy, or remove "per group"`, t.Limit)
	}
	return nil
}

func anyPerGroup(rules []limit.Rule) bool {
	return slices.ContainsFunc(rules, limit.Rule.IsPerGroup)
}

// limits gives the rules of a task that has been checked.
func (p Policy) limits() []limit.Rule {
	rules, _ := limit.Parse(p.Limit)
	return rules
}
