package stores_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/redisstore"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/servers"
)

// checkOnRedis gives what Start would say of a task, and of a method of instances.
func checkOnRedis(t *testing.T, client *redis.Client, opts ...redisstore.Option) error {
	r := registrar.New()
	require.NoError(t, r.SetScheduler(must(cluster.NewScheduler(must(redisstore.New(t.Context(), client, opts...))))))
	require.NoError(t, r.AddFixedDelayTask("poll", func(context.Context) error { return nil }, time.Hour))
	require.NoError(t, r.Validate(), "a task is declared again after a loss")
	require.NoError(t, r.Add(registrar.InstancesTask[int]{
		Name: "mail", Instances: &scheduling.Instances[int]{}, Run: func(context.Context, int) error { return nil },
	}))
	return r.Validate()
}

func TestInstancesAreRefusedOnARedisThatMayLoseThem(t *testing.T) {
	t.Parallel()
	admin := newRedis(t)
	set := func(name, value string) { require.NoError(t, admin.ConfigSet(t.Context(), name, value).Err()) }
	allow(t, admin, manualACL(t))
	client := closing(t, redis.NewClient(&redis.Options{Addr: admin.Options().Addr, Username: "app", Password: "secret"}))

	assert.ErrorContains(t, checkOnRedis(t, client), "set appendonly yes, or pass redisstore.AcceptLoss()")
	assert.NoError(t, checkOnRedis(t, client, redisstore.AcceptLoss()))

	set("appendonly", "yes")
	set("maxmemory-policy", "allkeys-lru")
	assert.NoError(t, checkOnRedis(t, client), "without a limit nothing is evicted")
	set("maxmemory", "1gb")
	assert.ErrorContains(t, checkOnRedis(t, client), "maxmemory-policy allkeys-lru")
	set("maxmemory-policy", "volatile-lru")
	assert.NoError(t, checkOnRedis(t, client))

	allow(t, admin, "-info")
	assert.ErrorContains(t, checkOnRedis(t, client), "add +info to the user's ACL")
	assert.NoError(t, checkOnRedis(t, client, redisstore.AcceptLoss()))
}

func TestAReplicaMakesRedisFitForInstances(t *testing.T) {
	t.Parallel()
	sentinel, err := servers.RedisSentinel(t.Context())
	servers.Need(t, err)
	t.Cleanup(sentinel.Close)
	primary := closing(t, redis.NewClient(&redis.Options{Addr: sentinel.Primary.Addr}))
	require.NoError(t, primary.ConfigSet(t.Context(), "appendonly", "no").Err())
	assert.NoError(t, checkOnRedis(t, primary))
}
