package stores_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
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

func opener(client redis.UniversalClient) func(*testing.T) cluster.Store {
	return func(t *testing.T) cluster.Store {
		store, err := redisstore.New(t.Context(), client)
		require.NoError(t, err)
		return store
	}
}

func TestRedis(t *testing.T) {
	t.Parallel()
	client := newRedis(t)
	storetest.Run(t, opener(client))
	checkReplicas(t, func() cluster.Store { return opener(client)(t) })

	require.NoError(t, client.Set(t.Context(), "springtime:format", 2, 0).Err())
	_, err := redisstore.New(t.Context(), client)
	assert.ErrorContains(t, err, "format 2, and this release reads up to 1")
}

func TestRedisACL(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	allow := func(rules string) {
		require.NoError(t, admin.Do(t.Context(), words("ACL SETUSER app "+rules)...).Err())
	}
	allow("on >secret ~springtime:format +eval +evalsha +setnx +get +hget +hset +hdel +zrem +zrangebyscore")
	client := closing(t, redis.NewClient(&redis.Options{Addr: admin.Options().Addr, Username: "app", Password: "secret"}))
	_, err := redisstore.New(t.Context(), client)
	assert.ErrorContains(t, err, "add +time +zadd to its ACL")

	allow("+time +zadd")
	_, err = opener(client)(t).Poll(t.Context(), "default", 1, nil)
	assert.ErrorContains(t, err, "allow this user the keys ~{springtime:*")

	allow("~{springtime:*")
	checkWithoutBatches(t, opener(client)(t), "add +zrevrangebylex to its ACL")

	assert.ErrorContains(t, opener(client)(t).(cluster.InstanceStore).PrepareInstances(t.Context()), "add +zrangebylex to its ACL")

	allow("+zrevrangebylex +zrangebylex")
	storetest.Run(t, opener(client))
}

func words(command string) (args []any) {
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	return args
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
func lossy(t *testing.T, addr string) (_ cluster.Store, loseReply func(meanwhile func())) {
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
	other := opener(client)(t)
	store, loseReply := lossy(t, client.Options().Addr)
	swap(t, store, write("a", 0, 1, "x"), write("b", 0, 1, "x"))
	require.NoError(t, store.Delete(t.Context(), "default", "none"), "the server now knows the scripts")

	loseReply(func() {
		assert.Equal(t, []bool{true}, swap(t, other, write("a", 2, 3, "later")))
		assert.NoError(t, other.Delete(t.Context(), "default", "b"))
	})
	assert.Equal(t, []bool{true, true}, swap(t, store, write("a", 1, 2, "y"), write("b", 1, 2, "y")))
	assert.Equal(t, []cluster.Row{{Name: "a", Version: 3, Data: "later"}}, load(t, store, "a", "b"))

	loseReply(func() { assert.Equal(t, []bool{true}, swap(t, other, write("a", 0, 4, "anew"))) })
	require.NoError(t, store.Delete(t.Context(), "default", "a"))
	assert.Len(t, load(t, store, "a"), 1)

	receipts := client.Keys(t.Context(), "*receipt*").Val()
	require.Len(t, receipts, 2, "one for each caller, not for each call")
	assert.Positive(t, client.TTL(t.Context(), receipts[0]).Val())
}

func TestRedisClusterNeverReadsAReplica(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	var nodes [2]*redis.Client
	var buses [2]string
	for i := range nodes {
		bus, release, err := servers.ReservePort()
		require.NoError(t, err)
		t.Cleanup(release)
		buses[i], nodes[i] = bus, newRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0")
	}
	primary, replica := nodes[0], nodes[1]
	require.NoError(t, primary.ClusterAddSlotsRange(ctx, 0, 16383).Err())
	require.NoError(t, replica.Do(ctx, words("CLUSTER MEET "+strings.Replace(primary.Options().Addr, ":", " ", 1)+" "+buses[0])...).Err())
	id, replicaID := must(primary.Do(ctx, "CLUSTER", "MYID").Text()), must(replica.Do(ctx, "CLUSTER", "MYID").Text())
	for _, ready := range []func() bool{
		func() bool { return replica.ClusterReplicate(ctx, id).Err() == nil },
		func() bool {
			return primary.Incr(ctx, "something to replicate").Err() == nil && strings.Contains(primary.Do(ctx, "CLUSTER", "SLOTS").String(), replicaID)
		},
	} {
		require.Eventually(t, ready, time.Minute, 20*time.Millisecond)
	}

	client := closing(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{primary.Options().Addr}, ReadOnly: true}))
	storetest.Run(t, opener(client))
	assert.NotRegexp(t, `cmdstat_(h?m?get|eval)`, replica.Info(ctx, "commandstats").Val())

	client.Get(ctx, "other")
	assert.Contains(t, replica.Info(ctx, "commandstats").Val(), "cmdstat_get", "a plain read does go there")
}

func TestARingOfSeveralServersIsRefused(t *testing.T) {
	t.Parallel()
	addrs := map[string]string{"a": newRedis(t).Options().Addr}
	assert.Equal(t, []bool{true}, swap(t, opener(closing(t, redis.NewRing(&redis.RingOptions{Addrs: addrs})))(t), write("a", 0, 1, "x")))

	addrs = map[string]string{"a": addrs["a"], "b": newRedis(t).Options().Addr}
	_, err := redisstore.New(t.Context(), closing(t, redis.NewRing(&redis.RingOptions{Addrs: addrs})))
	assert.ErrorContains(t, err, "a Ring turns to an empty server")
}
