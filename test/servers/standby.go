package servers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Standby starts a copy of a PostgreSQL server, and returns once the primary waits for
// it at each commit. It serves reads, and writes too after `SELECT pg_promote()`.
func Standby(ctx context.Context, primary *Server) (*Server, error) {
	program, err := Find("pg_basebackup", "postgresql")
	if err != nil {
		return nil, err
	}
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	backup := s.command(program, "-d", primary.URL, "-D", "data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if output, err := backup.CombinedOutput(); err != nil {
		s.Close()
		return nil, fmt.Errorf("pg_basebackup: %w\n%s", err, output)
	}
	s.args, s.halt = []string{primary.args[0], "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", ""}, primary.halt
	if _, err := s.speakPostgres().launch(); err != nil {
		return nil, err
	}
	// The setting comes after the copy, so that the standby will wait for nobody.
	if err := errors.Join(
		primary.awaitStandby(ctx, "async"),
		primary.Configure(ctx, "synchronous_standby_names", "*"),
		primary.awaitStandby(ctx, "sync"),
	); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Configure changes a setting of a running PostgreSQL server, for its open sessions too.
func (s *Server) Configure(ctx context.Context, setting, value string) error {
	return errors.Join(s.Exec(ctx, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, value)), s.Exec(ctx, "SELECT pg_reload_conf()"))
}

// Exec runs statements on a PostgreSQL server, and fails if a query finds nothing.
func (s *Server) Exec(ctx context.Context, statements string) error {
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	tag, err := conn.Exec(ctx, statements)
	if err == nil && tag.Select() && tag.RowsAffected() == 0 {
		return fmt.Errorf("no row for %s", statements)
	}
	return err
}

func (s *Server) awaitStandby(ctx context.Context, mode string) error {
	return retry(ctx, func() error {
		return s.Exec(ctx, "SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = '"+mode+"'")
	})
}

// retry calls try until it succeeds, for a minute at most.
func retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		if err := try(); err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
