package stored

import "slices"

// Calendars tells which workdays the replicas of a method go by. Each works out the next time of an instance
// that it puts or runs by its own, so those times are in doubt whenever a set of days comes or goes.
type Calendars struct {
	// Sets are those that some member has, the one in force last.
	Sets []Workdays `json:"sets,omitempty"`
	// Changes counts the times that they became others, and Followed is the count for which every
	// instance's time was last worked out again.
	Changes  int64 `json:"changes,omitempty"`
	Followed int64 `json:"followed,omitempty"`
}

// Workdays are the days that some members have, by [instance.Method.CalendarDays].
type Workdays struct {
	Days    string  `json:"days"`
	Members []int64 `json:"members"`
}

// Note says that the member has those days, and forgets the members that have left. It reports whether it now
// falls to this member to work out the instances' times, as it does to one of those whose days are in force.
func (c *Calendars) Note(member int64, days string, left func(int64) bool) (follows bool) {
	before := slices.Clone(c.Sets)
	if !slices.ContainsFunc(c.Sets, func(w Workdays) bool { return w.Days == days }) {
		c.Sets = append(c.Sets, Workdays{Days: days})
	}
	for i := range c.Sets {
		w := &c.Sets[i]
		w.Members = slices.DeleteFunc(w.Members, func(m int64) bool { return left(m) || m == member && w.Days != days })
		if w.Days == days && !slices.Contains(w.Members, member) {
			w.Members = append(w.Members, member)
		}
	}
	c.Sets = slices.DeleteFunc(c.Sets, func(w Workdays) bool { return len(w.Members) == 0 })
	if !slices.EqualFunc(before, c.Sets, func(a, b Workdays) bool { return a.Days == b.Days }) {
		c.Changes++
	}
	// The newest is the one that has just reloaded, if any has, and the last that a deploy replaces.
	members := c.Sets[len(c.Sets)-1].Members
	return c.Followed != c.Changes && members[len(members)-1] == member
}
