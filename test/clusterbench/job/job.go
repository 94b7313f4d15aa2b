// Package job is what the benchmark asks of one process, and what it gets back. Both travel as JSON.
package job

import "time"

// A Job is one measurement on an empty database.
type Job struct {
	Name string
	// Store is the kind of server that the URL leads to.
	Store Store
	URL   string
	// Replicas is the size of the fleet, or the number of callers. Size counts what the scenario is about.
	Replicas, Size int
	// Span is how long a rate is measured, and Limit how long a fixed amount of work may take.
	Span, Limit time.Duration
	// Hold is how long a snapshot is held.
	Hold time.Duration
	// NoWaking hides that the store can carry signals.
	NoWaking bool
}

// A Store is a kind of server.
type Store string

// These are the stores that can be measured.
const (
	Postgres Store = "postgres"
	MySQL    Store = "mysql"
	Redis    Store = "redis"
)

// Connections is the number that each replica has in the scenarios of tasks and of fleets.
const Connections = 2

// A Figure is one result of a job.
type Figure struct {
	Name  string
	Value float64
	// AtLeast tells that the work was cut off at the limit.
	AtLeast bool
}

// RunRate names the figure that most scenarios and their peers have.
const RunRate = "Runs a second"
