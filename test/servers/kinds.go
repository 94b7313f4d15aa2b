package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
)

// Postgres starts PostgreSQL with its default durability.
func Postgres() (*Server, error) {
	initdb, err := Find("initdb", "postgresql")
	if err != nil {
		return nil, err
	}
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	if output, err := s.command(initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync").CombinedOutput(); err != nil {
		s.Close()
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}
	s.args = []string{filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", ""}
	s.halt = syscall.SIGQUIT
	return s.speakPostgres().launch()
}

// PgBouncer starts PgBouncer in transaction mode, in front of postgres.
func PgBouncer(postgres *Server) (*Server, error) {
	program, err := Find("pgbouncer", "pgbouncer")
	if err != nil {
		return nil, err
	}
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(postgres.Addr)
	config := fmt.Sprintf(`[databases]
* = host=%s port=%s user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, host, port, s.port)
	if err := os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), []byte(config), 0o644); err != nil {
		return nil, err
	}
	s.args = []string{program, "pgbouncer.ini"}
	return s.speakPostgres().launch()
}

func (s *Server) speakPostgres() *Server {
	s.URL = "postgres://postgres@" + s.Addr + "/postgres?sslmode=disable"
	s.ready = func() error {
		conn, err := pgx.Connect(context.Background(), s.URL)
		if err != nil {
			return err
		}
		return conn.Close(context.Background())
	}
	return s
}

// Redis starts Redis, writing each change to disk before it answers.
func Redis() (*Server, error) { return RedisWith() }

// RedisWith is [Redis] with more arguments, which override its own.
func RedisWith(args ...string) (*Server, error) {
	program, err := Find("redis-server", "redis-server")
	if err != nil {
		return nil, err
	}
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	s.URL = "redis://" + s.Addr
	s.args = append([]string{program, "--bind", "127.0.0.1", "--port", s.port, "--save", "", "--appendonly", "yes", "--appendfsync", "always"}, args...)
	s.ready = func() error {
		conn, err := net.Dial("tcp", s.Addr) // go-redis would log each refusal
		if err != nil {
			return err
		}
		conn.Close()
		client := redis.NewClient(&redis.Options{Addr: s.Addr})
		defer client.Close()
		return client.DBSize(context.Background()).Err()
	}
	return s.launch()
}
