// Package redisstore keeps a cluster's tasks in Redis 5 or later, through the
// application's own go-redis client, which it never closes.
//
// A namespace is a few hashes and sorted sets in one hash slot, read and changed only by
// scripts. A script takes effect once, however often the client sends it.
//
// # What Redis can lose
//
// Replication is asynchronous, so a failover loses the last writes, and so does a
// crash unless appendfsync is "always". A lost claim or result makes an occurrence run
// again, perhaps beside the first run until that next renews; a lost pause or
// reschedule is undone. With no persistence at all, a restart makes every task start
// afresh, one-time tasks too. The keys must not be evicted: use the policy noeviction
// or a volatile-* one.
package redisstore
