// Package redisstore keeps a cluster's tasks and instances in Redis 5 or later, through the
// application's own go-redis client, which it never closes.
//
// A namespace is a few hashes and sorted sets in one hash slot, and each call is one script. A
// script takes effect once, however often the client sends it. A call returns when its context
// ends, whatever timeouts the client has.
//
// # What Redis can lose
//
// Replication is asynchronous, so a failover loses the last writes, and so does a
// crash unless appendfsync is "always". A lost claim or result makes an occurrence run
// again, perhaps beside the first run until that next renews; a lost pause, reschedule
// or Put is undone. With no persistence at all, a restart makes every task start
// afresh, one-time tasks too. Instances would be gone for good, so without [AcceptLoss]
// they are refused on a server that evicts, or has neither an append-only file nor a replica.
package redisstore
