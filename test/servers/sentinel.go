package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/redis/go-redis/v9"
)

// SentinelName is the name under which a [Sentinel] knows its primary.
const SentinelName = "springtime"

// unnoticed is how many milliseconds a primary may be down outside FailOver.
const unnoticed = "600000"

// A Sentinel is a Redis Sentinel that watches a primary and its replica. It replaces the
// primary only in FailOver, so a test can also crash and restart that.
type Sentinel struct {
	*Server
	Primary, Replica *Server
	client           *redis.SentinelClient
}

// RedisSentinel starts all three.
func RedisSentinel(ctx context.Context) (*Sentinel, error) {
	s := &Sentinel{}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sentinel) start(ctx context.Context) (err error) {
	for _, server := range []**Server{&s.Primary, &s.Replica} {
		if *server, err = Redis(); err != nil {
			return err
		}
	}
	if err := s.replicate(ctx); err != nil {
		return err
	}
	if s.Server, err = newServer(); err != nil {
		return err
	}
	// Sentinel rewrites its file, so that is its own.
	config := fmt.Sprintf(`bind 127.0.0.1
port %s
sentinel monitor %[2]s 127.0.0.1 %[3]s 1
sentinel down-after-milliseconds %[2]s %[4]s
sentinel failover-timeout %[2]s 5000
`, s.port, SentinelName, s.Primary.port, unnoticed)
	path := filepath.Join(s.dir, "sentinel.conf")
	if err := os.WriteFile(path, []byte(config), 0o644); err != nil {
		return err
	}
	if s.owner != nil {
		if err := os.Chown(path, int(s.owner.Uid), int(s.owner.Gid)); err != nil {
			return err
		}
	}
	s.args, s.client = []string{s.Primary.args[0], path, "--sentinel"}, redis.NewSentinelClient(&redis.Options{Addr: s.Addr})
	s.ready = func() error {
		conn, err := net.Dial("tcp", s.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	if err := s.Start(); err != nil {
		return err
	}
	// After a stall of 2 s it would do nothing for 30. Before Redis 7 that cannot be changed.
	_ = s.Do(ctx, "SENTINEL", "DEBUG", "TILT-TRIGGER", unnoticed)
	return nil
}

// Do sends one command to a Redis server.
func (s *Server) Do(ctx context.Context, command ...any) error {
	client := redis.NewClient(&redis.Options{Addr: s.Addr})
	defer client.Close()
	return client.Do(ctx, command...).Err()
}

func (s *Sentinel) replicate(ctx context.Context) error {
	return errors.Join(
		s.Primary.Do(ctx, "CONFIG", "SET", "repl-diskless-sync-delay", "0"),
		s.Replica.Do(ctx, "REPLICAOF", "127.0.0.1", s.Primary.port),
		s.awaitLink(ctx))
}

func (s *Sentinel) awaitLink(ctx context.Context) error {
	client := redis.NewClient(&redis.Options{Addr: s.Replica.Addr})
	defer client.Close()
	return retry(ctx, func() error {
		if info := client.InfoMap(ctx, "replication"); info.Item("Replication", "master_link_status") != "up" {
			return errors.Join(errors.New("the replica does not follow its primary"), info.Err())
		}
		return nil
	})
}

// AwaitReplica returns once the replica is up to date, and Sentinel would promote it.
func (s *Sentinel) AwaitReplica(ctx context.Context) error {
	return errors.Join(s.replicate(ctx), retry(ctx, func() error {
		known, err := s.client.Replicas(ctx, SentinelName).Result()
		if len(known) != 1 || known[0]["flags"] != "slave" || known[0]["role-reported"] != "slave" {
			return errors.Join(fmt.Errorf("the Sentinel knows no sound replica: %v", known), err)
		}
		return nil
	}))
}

// Lag has the replica miss every write from now on. A wrong password keeps it away.
func (s *Sentinel) Lag(ctx context.Context) error {
	return errors.Join(
		s.Replica.Do(ctx, "CONFIG", "SET", "masterauth", "wrong"),
		s.Replica.Do(ctx, "CLIENT", "KILL", "TYPE", "master"))
}

// FailOver crashes the primary, and returns once Sentinel gives clients the replica in
// its place. The two have then changed roles, and the new replica waits for Rejoin.
func (s *Sentinel) FailOver(ctx context.Context) error {
	s.Primary.Stop()
	s.Primary, s.Replica = s.Replica, s.Primary
	return errors.Join(
		s.client.Set(ctx, SentinelName, "down-after-milliseconds", "1000").Err(),
		retry(ctx, func() error {
			addr, err := s.client.GetMasterAddrByName(ctx, SentinelName).Result()
			if err == nil && addr[1] != s.Primary.port {
				return errors.New("the Sentinel did not promote the replica")
			}
			return err
		}),
		s.client.Set(ctx, SentinelName, "down-after-milliseconds", unnoticed).Err(),
		s.Primary.Do(ctx, "CONFIG", "SET", "masterauth", ""))
}

// Rejoin starts the server that FailOver crashed, as the replica.
func (s *Sentinel) Rejoin(ctx context.Context) error {
	if err := s.Replica.Start(); err != nil {
		return err
	}
	return s.replicate(ctx)
}

// Close ends the three servers and removes their data.
func (s *Sentinel) Close() {
	if s.client != nil {
		s.client.Close()
	}
	for _, server := range []*Server{s.Server, s.Primary, s.Replica} {
		if server != nil {
			server.Close()
		}
	}
}
