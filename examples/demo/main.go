// Demo serves the admin page over the tasks of an imaginary web shop.
//
//	go run . [-addr 127.0.0.1:8080] [-db shop.db]
//
// With -db its schedules are in that SQLite file. They then outlast a restart, and a second
// process with the same file and another address is a second replica.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "`host:port` to listen on; port 0 takes a free one")
	file := flag.String("db", "", "keep the schedules in this SQLite `file`, and not in memory")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q; an address goes after -addr, and a file after -db\n", flag.Arg(0))
		os.Exit(2)
	}
	// The tasks fail on purpose, and the page shows it: logs would bury the address.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	if err := run(ctx, *addr, *file, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, addr, file string, out io.Writer) (err error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address, as in -addr 127.0.0.1:0", err)
	}
	defer listener.Close()
	store, err := openStore(ctx, file)
	if err != nil {
		return fmt.Errorf("-db %s: %w", file, err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	shared, sharedErr := cluster.NewScheduler(store, cluster.WithReplica("web-"+port), cluster.WithLongHistory(24*time.Hour))
	local, localErr := scheduling.NewPoolScheduler(scheduling.WithPoolSize(2))
	if err := errors.Join(sharedErr, localErr); err != nil {
		return err
	}

	pp, shop := postprocessor.New(nil), newShop()
	defer func() {
		ending := context.WithoutCancel(ctx)
		err = errors.Join(err, pp.Destroy(ending), shared.Shutdown(ending), local.Shutdown(ending))
	}()
	tasks := pp.Registrar()
	if err := errors.Join(tasks.SetScheduler(shared), tasks.SetNamedScheduler("local", local), pp.Register(shop.components()...), pp.Start(ctx)); err != nil {
		return err
	}
	if err := shop.seed(ctx, tasks, store); err != nil {
		return err
	}
	return serve(ctx, listener, tasks, out)
}

func openStore(ctx context.Context, file string) (cluster.Store, error) {
	if file == "" {
		return memstore.New(), nil
	}
	db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)")
	if err != nil {
		return nil, err
	}
	return sqlstore.SQLite(ctx, db)
}

func serve(ctx context.Context, listener net.Listener, tasks *registrar.ScheduledTaskRegistrar, out io.Writer) error {
	// Nothing here is real, so anyone may do anything.
	anyone := admin.WithAuthorizer(func(_ *http.Request, action admin.Action) bool {
		fmt.Fprintf(out, "%s %q %q\n", action.Verb, action.Task, action.Key)
		return true
	})
	anyReader := admin.WithReadAuthorizer(func(*http.Request) bool { return true })
	showData := admin.WithInstanceData(func(*http.Request, string) bool { return true })
	server := &http.Server{Handler: admin.NewHandler(tasks, anyone, anyReader, showData), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })

	fmt.Fprintf(out, "The admin page is at http://%s/ (Ctrl-C to stop)\n", listener.Addr())
	fmt.Fprintf(out, "From another terminal: go run ./cmd/springtime ctl -url http://%s/ list\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
