package api

// A Limit is one rule, and the tasks that it covers.
type Limit struct {
	// Rule is as a tag has it, such as "partner: 10/s".
	Rule string `json:"rule"`
	// Waiting counts the runs that wait for it.
	Waiting int        `json:"waiting"`
	Tasks   []LimitUse `json:"tasks"`
}

// A LimitUse is what one task has of a limit.
type LimitUse struct {
	Name    string `json:"name"`
	Running int    `json:"running"`
	Waiting int    `json:"waiting"`
	// Holders are the oldest few of the runs in flight, and are given while something waits.
	Holders []Run    `json:"holders,omitempty"`
	Groups  []string `json:"groups,omitempty"`
}

// A LimitWait is due work that waits for a limit.
type LimitWait struct {
	Rule    string   `json:"rule"`
	Waiting int      `json:"waiting"`
	Groups  []string `json:"groups,omitempty"`
}
