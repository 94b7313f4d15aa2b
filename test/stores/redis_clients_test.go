package stores_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/cluster/storetest"
	"github.com/springtime/springtime/test/servers"
)

func words(command string) (args []any) {
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	return args
}

// allow adds rules to the user "app", whose password is "secret".
func allow(t *testing.T, admin *redis.Client, rules string) {
	require.NoError(t, admin.Do(t.Context(), words("ACL SETUSER app on >secret "+rules)...).Err())
}

func manualACL(t *testing.T) string {
	rules := regexp.MustCompile("~springtime:format ~[^`]+").Find(must(os.ReadFile("../../docs/reference/stores.md")))
	require.NotEmpty(t, rules)
	return string(rules)
}

func TestRedisNamesWhatAnACLLacks(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	client := closing(t, redis.NewClient(&redis.Options{Addr: admin.Options().Addr, Username: "app", Password: "secret", DB: 3}))
	for _, step := range []struct{ rules, fix string }{
		{"+evalsha +setnx +get +hget +hset +hdel +zrem", "add +select to its ACL"},
		{"+select", "add +eval to its ACL"},
		{"+eval", "allow this user the keys ~{springtime:* ~springtime:format"},
		{"~springtime:format", "add +time +expire +zadd +zrangebylex +zrevrangebylex to its ACL"},
		{"+time +expire +zadd", "add +zrangebylex +zrevrangebylex to its ACL"},
	} {
		allow(t, admin, step.rules)
		_, err := redisstore.New(t.Context(), client)
		assert.ErrorContains(t, err, step.fix)
	}

	allow(t, admin, "+zrangebylex +zrevrangebylex")
	_, _, err := opener(client)(t).Peek(t.Context(), "default", nil)
	assert.ErrorContains(t, err, "allow this user the keys ~{springtime:*")

	allow(t, admin, "~{springtime:*")
	storetest.Run(t, opener(client))
}

func TestTheManualsACLServesAnyDatabase(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	allow(t, admin, manualACL(t))
	options := &redis.Options{Addr: admin.Options().Addr, Username: "app", Password: "secret", DB: 3, ClientName: "billing"}
	storetest.Run(t, opener(closing(t, redis.NewClient(options))))
	assert.Zero(t, must(admin.DBSize(t.Context()).Result()), "database 0 is left alone")
}

func TestTheManualsACLServesSentinel(t *testing.T) {
	t.Parallel()
	sentinel, err := servers.RedisSentinel(t.Context())
	servers.Need(t, err)
	t.Cleanup(sentinel.Close)
	for _, server := range []*servers.Server{sentinel.Primary, sentinel.Replica} {
		allow(t, closing(t, redis.NewClient(&redis.Options{Addr: server.Addr})), manualACL(t))
	}
	client := closing(t, redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: servers.SentinelName, SentinelAddrs: []string{sentinel.Addr}, Username: "app", Password: "secret", DB: 3,
	}))
	r := redisReplica{t, opener(client)(t)}
	assert.True(t, r.put(dueMail("a", 0, 1)))
	assert.Equal(t, map[string]int64{"a": 2}, versionsByKey(r.claim(1, 2)))
}

// newRedisCluster gives a primary that has every slot, and its replica. Both have a user with the manual's ACL.
func newRedisCluster(t *testing.T) (primary, replica *redis.Client) {
	ctx := t.Context()
	var nodes [2]*redis.Client
	var buses [2]string
	for i := range nodes {
		bus, release, err := servers.ReservePort()
		require.NoError(t, err)
		t.Cleanup(release)
		buses[i], nodes[i] = bus, newRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0")
		allow(t, nodes[i], manualACL(t))
	}
	primary, replica = nodes[0], nodes[1]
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
	return primary, replica
}

func TestRedisClusterTakesTheManualsACLAndNeverReadsAReplica(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	primary, replica := newRedisCluster(t)
	options := func() *redis.ClusterOptions {
		return &redis.ClusterOptions{Addrs: []string{primary.Options().Addr}, Username: "app", Password: "secret"}
	}
	readOnly, byLatency := options(), options()
	readOnly.ReadOnly, byLatency.RouteByLatency = true, true

	client := closing(t, redis.NewClusterClient(readOnly))
	storetest.Run(t, opener(client))
	for i, other := range []*redis.ClusterOptions{options(), byLatency} {
		r := redisReplica{t, opener(closing(t, redis.NewClusterClient(other)))(t)}
		assert.True(t, r.put(dueMail("a", int64(i), int64(i+1))))
	}
	assert.NotRegexp(t, `cmdstat_(h?m?get|eval)`, replica.Info(ctx, "commandstats").Val())
	for _, node := range []*redis.Client{primary, replica} {
		for _, refusal := range must(node.ACLLog(ctx, 100).Result()) {
			// The client's word about itself is a courtesy, and it does without.
			assert.Regexp(t, `^client\|(setinfo|maint_notifications)$`, refusal.Object)
		}
	}

	client.Get(ctx, "springtime:format")
	assert.Contains(t, replica.Info(ctx, "commandstats").Val(), "cmdstat_get", "a plain read does go there")
}

func TestARingOfSeveralServersIsRefused(t *testing.T) {
	t.Parallel()
	addrs := map[string]string{"a": newRedis(t).Options().Addr}
	r := redisReplica{t, opener(closing(t, redis.NewRing(&redis.RingOptions{Addrs: addrs})))(t)}
	assert.True(t, r.put(dueMail("a", 0, 1)))

	addrs = map[string]string{"a": addrs["a"], "b": newRedis(t).Options().Addr}
	_, err := redisstore.New(t.Context(), closing(t, redis.NewRing(&redis.RingOptions{Addrs: addrs})))
	assert.ErrorContains(t, err, "a Ring turns to an empty server")
}
