package stores_test

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/test/servers"
)

func newRedis(t *testing.T, args ...string) *redis.Client {
	server := servers.For(t, func() (*servers.Server, error) { return servers.RedisWith(append(args, "--appendonly", "no")...) })
	return closing(t, redis.NewClient(&redis.Options{Addr: server.Addr}))
}

func closing[C io.Closer](t *testing.T, client C) C {
	t.Cleanup(func() { client.Close() })
	return client
}

func opener(client redis.UniversalClient) func(*testing.T) store.Store {
	return func(t *testing.T) store.Store {
		s, err := redisstore.New(t.Context(), client, redisstore.AcceptLoss())
		require.NoError(t, err)
		return s
	}
}

// A redisReplica calls a store in the default namespace, about the instances of one method.
type redisReplica struct {
	*testing.T
	store store.Store
}

// dueMail writes a row that is due in the queue "q".
func dueMail(key string, replaces, version int64) store.Swap {
	return store.Swap{Row: store.Row{ID: store.ID{Name: "mail", Key: key}, Version: version, Queue: "q", Due: time.Unix(1000, 0)}, Replaces: replaces}
}

func goneMail(key string, replaces int64) store.Swap {
	swap := dueMail(key, replaces, replaces+1)
	swap.Remove = true
	return swap
}

func (r redisReplica) swap(swaps ...store.Swap) []bool {
	return must(r.store.Swap(r.Context(), "default", swaps))
}

func (r redisReplica) put(swap store.Swap) bool {
	return must(r.store.Put(r.Context(), "default", nil, []store.Swap{swap}))[0]
}

func (r redisReplica) claim(limit int, version int64) []store.Row {
	return must(r.store.Claim(r.Context(), "default", store.ClaimRequest{Queue: "q", Limit: limit, Version: version, Lease: time.Hour})).Rows
}

func (r redisReplica) versions() map[string]int64 {
	return versionsByKey(must(r.store.List(r.Context(), "default", store.ListQuery{Name: "mail", Limit: 100})))
}

func versionsByKey(rows []store.Row) map[string]int64 {
	versions := map[string]int64{}
	for _, row := range rows {
		versions[row.Key] = row.Version
	}
	return versions
}

func TestRedis(t *testing.T) {
	t.Parallel()
	client := newRedis(t)
	storetest.Run(t, opener(client))
	checkReplicas(t, func() store.Store { return opener(client)(t) })

	for stored, want := range map[string]string{"3": "format 3, and this release reads up to 2", "x": `springtime:format holds "x"`} {
		require.NoError(t, client.Set(t.Context(), "springtime:format", stored, 0).Err())
		_, err := redisstore.New(t.Context(), client)
		assert.ErrorContains(t, err, want)
	}
}

// A lossyConn loses the next reply if there is something to do meanwhile.
type lossyConn struct {
	net.Conn
	meanwhile *atomic.Pointer[func()]
}

func (c lossyConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if do := c.meanwhile.Swap(nil); do != nil {
		(*do)()
		return 0, io.EOF
	}
	return n, err
}

// lossy gives a store whose client has its default retries, and a way to lose its next reply.
func lossy(t *testing.T, addr string) (_ store.Store, loseReply func(meanwhile func())) {
	var meanwhile atomic.Pointer[func()]
	client := redis.NewClient(&redis.Options{Addr: addr, Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return lossyConn{conn, &meanwhile}, err
	}})
	return opener(closing(t, client))(t), func(do func()) { meanwhile.Store(&do) }
}

func TestARedisScriptWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	client := newRedis(t)
	s, loseReply := lossy(t, client.Options().Addr)
	r, other := redisReplica{t, s}, redisReplica{t, opener(client)(t)}
	prune := func() int { return must(s.Prune(t.Context(), "default", time.Now(), 2)) }
	// The server learns the scripts, so that what is lost is the reply to one that ran.
	r.claim(1, 1)
	prune()
	r.swap(dueMail("a", 0, 1), dueMail("b", 0, 1))

	loseReply(func() { assert.Equal(t, []bool{true, true}, other.swap(dueMail("a", 2, 3), goneMail("b", 2))) })
	assert.Equal(t, []bool{true, true, false}, r.swap(dueMail("a", 1, 2), dueMail("b", 1, 2), dueMail("c", 1, 2)))
	assert.Equal(t, map[string]int64{"a": 3}, r.versions())

	loseReply(func() { assert.True(t, other.put(dueMail("a", 0, 4))) })
	assert.True(t, r.put(goneMail("a", 3)))
	assert.Equal(t, map[string]int64{"a": 4}, r.versions(), "a row that is made anew is not removed again")

	loseReply(func() { assert.True(t, other.put(goneMail("b", 5))) })
	assert.True(t, r.put(dueMail("b", 0, 5)))
	assert.Equal(t, map[string]int64{"a": 4}, r.versions(), "an instance that has run is not put again")

	r.swap(dueMail("b", 0, 6), dueMail("c", 0, 6), dueMail("d", 0, 6))
	loseReply(func() { assert.True(t, other.put(dueMail("b", 7, 8))) })
	assert.Equal(t, map[string]int64{"a": 7, "c": 7}, versionsByKey(r.claim(3, 7)), "the rows that the claim still has")
	assert.Equal(t, map[string]int64{"a": 7, "b": 8, "c": 7, "d": 6}, r.versions())

	recorded := dueMail("e", 0, 9)
	for serial := range int64(3) {
		recorded.Entries = append(recorded.Entries, store.Entry{Position: store.Position{Scheduled: recorded.Due, Serial: 1 + serial, Key: "e"}, Recorded: recorded.Due})
	}
	r.put(recorded)
	loseReply(func() {})
	assert.Equal(t, 2, prune())
	assert.Equal(t, 1, prune())

	receipts := client.Keys(t.Context(), "*receipt*").Val()
	require.Len(t, receipts, 2, "one for each caller, not for each call")
	assert.Positive(t, client.TTL(t.Context(), receipts[0]).Val())
}

// A slowConn holds the next command back until there is a signal.
type slowConn struct {
	net.Conn
	hold *atomic.Pointer[chan struct{}]
}

func (c slowConn) Write(b []byte) (int, error) {
	if signal := c.hold.Swap(nil); signal != nil {
		*signal <- struct{}{}
		<-*signal
	}
	return c.Conn.Write(b)
}

func TestARedisCallThatWasGivenUpDoesNotOvertakeALaterOne(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	var hold atomic.Pointer[chan struct{}]
	client := closing(t, redis.NewClient(&redis.Options{Addr: admin.Options().Addr, Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return slowConn{conn, &hold}, err
	}}))
	r := redisReplica{t, opener(client)(t)}
	r.swap()

	signal := make(chan struct{})
	hold.Store(&signal)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-signal
		cancel()
	}()
	_, err := r.store.Put(ctx, "default", nil, []store.Swap{dueMail("late", 0, 1)})
	require.ErrorIs(t, err, context.Canceled)

	assert.True(t, r.put(dueMail("next", 0, 1)))
	close(signal)
	require.Eventually(t, func() bool {
		stats := client.PoolStats()
		return stats.IdleConns == stats.TotalConns
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, map[string]int64{"next": 1}, r.versions())
}

// The client would wait for ever, so a call that returns has followed its context.
func TestADeadlineHoldsWhileRedisIsSilent(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	client := closing(t, redis.NewClient(&redis.Options{Addr: admin.Options().Addr, ReadTimeout: -1}))
	s := opener(client)(t)
	require.NoError(t, admin.Do(t.Context(), "CLIENT", "PAUSE", time.Hour.Milliseconds(), "WRITE").Err()) // This holds up every script.

	for name, call := range map[string]func(context.Context) error{
		"New": func(ctx context.Context) error { _, err := redisstore.New(ctx, client); return err },
		"Put": func(ctx context.Context) error {
			_, err := s.Put(ctx, "default", nil, []store.Swap{dueMail("a", 0, 1)})
			return err
		},
		"Peek": func(ctx context.Context) error { _, _, err := s.Peek(ctx, "default", nil); return err },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		assert.ErrorIs(t, call(ctx), context.DeadlineExceeded, name)
		cancel()
	}
	require.NoError(t, admin.ClientUnpause(t.Context()).Err())
	assert.True(t, redisReplica{t, s}.put(dueMail("b", 0, 1)))
}

func TestRedisRowsThatWereChangedByHandHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	const rows = "{springtime:default}:v2:rows"
	client := newRedis(t)
	r := redisReplica{t, opener(client)(t)}
	r.swap(dueMail("a", 0, 5), dueMail("b", 0, 5), dueMail("c", 0, 5))
	require.NoError(t, client.HDel(t.Context(), rows, "mail\x00a").Err())
	require.NoError(t, client.HSet(t.Context(), rows, "mail\x00b", "garbage").Err())

	claimed := r.claim(2, 6)
	require.Equal(t, map[string]int64{"b": 6, "c": 6}, versionsByKey(claimed))
	assert.Equal(t, "garbage", claimed[0].State, "the scheduler gets to report it")
	_, first, err := r.store.Peek(t.Context(), "default", []string{"q"})
	require.NoError(t, err)
	assert.Zero(t, first[0])
}

func TestRedisKeepsNothingOfWhatIsRemoved(t *testing.T) {
	t.Parallel()
	client := newRedis(t)
	r := redisReplica{t, opener(client)(t)}
	full := dueMail("a", 0, 1)
	full.Group, full.Failed, full.OwedSince, full.Data = "tenant", true, full.Due, "{}"
	full.Entries = []store.Entry{{Position: store.Position{Scheduled: full.Due, Serial: 1, Key: "a"}, Recorded: full.Due, Outcome: "failed"}}
	r.put(full)
	require.Len(t, client.Keys(t.Context(), "{*").Val(), 11)

	r.claim(1, 2)
	r.put(goneMail("a", 2))
	must(r.store.Prune(t.Context(), "default", time.Now(), 1))
	left := client.Keys(t.Context(), "{*").Val()
	require.Len(t, left, 1)
	assert.Contains(t, left[0], "receipt")
}

func TestAFullRedisRefusesPutsAndStillDrains(t *testing.T) {
	t.Parallel()
	client := newRedis(t)
	redisReplica{t, opener(client)(t)}.put(dueMail("a", 0, 1))
	require.NoError(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	r := redisReplica{t, opener(client)(t)}
	_, err := r.store.Put(t.Context(), "default", nil, []store.Swap{dueMail("b", 0, 1)})
	assert.ErrorContains(t, err, "OOM")
	assert.Equal(t, map[string]int64{"a": 2}, versionsByKey(r.claim(2, 2)))
	assert.True(t, r.put(goneMail("a", 2)))
	assert.Empty(t, r.versions())
}
