package api

// An Instance is one of a method's.
type Instance struct {
	Key   string `json:"key"`
	Group string `json:"group,omitempty"`
	Status
	// Held is set while a pause of its method holds it back.
	Held bool `json:"held,omitempty"`
	// Error is why it cannot be decoded.
	Error string `json:"error,omitempty"`
	// End says in a sentence what became of one that is gone.
	End string `json:"end,omitempty"`
	// Data is JSON as text, since a browser would round a large number in it.
	Data string `json:"data,omitempty"`
}

// InstanceDetail answers ?api=instance.
type InstanceDetail struct {
	Instance
	Service
}

// InstanceList answers ?api=instances.
type InstanceList struct {
	Now Time `json:"now"`
	// Prefix is the one that was asked for, spelt as the keys have it.
	Prefix    string     `json:"prefix,omitempty"`
	Instances []Instance `json:"instances"`
	// More is set if there are some after Last. They are not counted, which would take reading all.
	More bool   `json:"more"`
	Last string `json:"last,omitempty"`
	// Errors sums up a page of failed instances, the most frequent first.
	Errors []ErrorGroup `json:"errors,omitempty"`
	// Gone is the instance whose key the prefix was, if only records are left of it.
	Gone *Instance `json:"gone,omitempty"`
}

// An ErrorGroup is failures whose errors differ at most in numbers, addresses and quoted texts.
type ErrorGroup struct {
	Error string `json:"error"`
	Count int    `json:"count"`
}

// Counts says how many of a method's instances are in each state. Each stops at Most.
type Counts struct {
	Due     int `json:"due"`
	Running int `json:"running"`
	Waiting int `json:"waiting"`
	Failed  int `json:"failed"`
	Most    int `json:"most"`
}

// Count answers ?api=count.
type Count struct {
	Count int `json:"count"`
	// More is set if the counting was stopped.
	More bool `json:"more,omitempty"`
}
