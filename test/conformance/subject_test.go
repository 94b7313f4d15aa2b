package conformance

import (
	"context"
	"flag"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/redis/go-redis/v9/logging"

	"github.com/springtime/springtime/scheduling"
)

// A subject is a scheduler under test.
type subject struct {
	Name string
	traits
	// Virtual subjects run in testing/synctest time.
	Virtual bool

	// open gives a case a store of its own, and the way to start a replica on it.
	open func(*fleet) starter
	// slots bounds the cases that run at once.
	slots chan struct{}
}

// traits are the differences that docs/reference/schedulers.md lists.
type traits struct {
	// Shared schedulers run an occurrence once among their replicas, and outlive them.
	Shared bool
	// Overlap tells whether Policy.AllowOverlap is accepted.
	Overlap bool
	// Fencing tells whether a run has a token for cluster.TokenFrom.
	Fencing bool
	// Drains tells whether there is a Shutdown with a grace period.
	Drains bool
	// LocalClock tells whether the process's clock says what is due, not a store's.
	LocalClock bool
	// Shards tells whether it has shards and backfills, and Followers whether it has after.
	Shards, Followers bool
}

type starter func(*replica) scheduler

type scheduler interface {
	scheduling.TaskScheduler
	Shutdown(context.Context) error
}

var (
	poolTraits    = traits{Overlap: true, Drains: true, LocalClock: true, Shards: true, Followers: true}
	loneTraits    = traits{Overlap: true, LocalClock: true, Shards: true}
	clusterTraits = traits{Shared: true, Fencing: true, Drains: true, Shards: true, Followers: true}
	riverTraits   = traits{Shared: true, Drains: true}

	subjects = []*subject{
		inBubble("pool", poolTraits, openPool),
		inBubble("lone", loneTraits, openLone),
		inBubble("memory", clusterTraits, clusterOn(openMemory)),
		inBubble("sqlite", clusterTraits, clusterOn(openSQLite)),
		onServer("postgres", clusterTraits, clusterOn(openPostgres)),
		onServer("mariadb", clusterTraits, clusterOn(openMariaDB)),
		onServer("redis", clusterTraits, clusterOn(openRedis)),
		onServer("river", riverTraits, openRiver),
	}
)

// casesPerServer keeps the connections within what a server allows, and the work within two cores.
const casesPerServer = 6

// bubbles lets one case at a time run in virtual time. Those never wait, and several would starve the cases in real time.
var bubbles = make(chan struct{}, 1)

func inBubble(name string, t traits, open func(*fleet) starter) *subject {
	return &subject{Name: name, traits: t, Virtual: true, open: open, slots: bubbles}
}

func onServer(name string, t traits, open func(*fleet) starter) *subject {
	return &subject{Name: name, traits: t, open: open, slots: make(chan struct{}, casesPerServer)}
}

// A need picks the subjects that a case applies to.
type need func(*subject) bool

func shared(s *subject) bool       { return s.Shared }
func clustered(s *subject) bool    { return s.Fencing }
func virtual(s *subject) bool      { return s.Virtual }
func hasShards(s *subject) bool    { return s.Shards }
func hasFollowers(s *subject) bool { return s.Followers }
func drains(s *subject) bool       { return s.Drains }
func localClock(s *subject) bool   { return s.LocalClock }

// conform runs a case on each subject that meets its needs.
func conform(t *testing.T, test func(*fleet), needs ...need) {
	t.Parallel()
	for _, s := range subjects {
		if slices.ContainsFunc(needs, func(met need) bool { return !met(s) }) {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			s.slots <- struct{}{}
			t.Cleanup(func() { <-s.slots })
			if s.Virtual {
				synctest.Test(t, func(t *testing.T) { test(newFleet(t, s)) })
			} else {
				test(newFleet(t, s))
			}
		})
	}
}

// conformEach is conform for each row of a table.
func conformEach[Row any](t *testing.T, rows map[string]Row, test func(*fleet, Row), needs ...need) {
	t.Parallel()
	for name, row := range rows {
		t.Run(name, func(t *testing.T) { conform(t, func(f *fleet) { test(f, row) }, needs...) })
	}
}

func TestMain(m *testing.M) {
	// The cases mostly wait, so their subjects' slots bound them, not the processors.
	_ = flag.Set("test.parallel", "10000")
	logging.Disable() // go-redis would log each refusal of a cut link.
	defer postgres.close()
	defer mariaDB.close()
	defer redisServer.close()
	m.Run()
}
