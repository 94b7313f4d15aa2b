// Orders makes schedules at run time: each unpaid order expires after 30 minutes, and each tenant
// gets a weekly report at an hour of its choice. Both outlast a restart, and any number of copies
// share them.
//
//	go run ./orders [-addr 127.0.0.1:8080] [-db orders.db | -db postgres://…]
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // tenants name zones, and the machine may have none

	_ "github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/dig"
	_ "modernc.org/sqlite"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/postprocessor"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "`host:port` to listen on")
	source := flag.String("db", "orders.db", "a SQLite `file`, or a postgres:// URL")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := run(ctx, listener, *source, 30*time.Minute); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, listener net.Listener, source string, timeToPay time.Duration) (err error) {
	db, store, err := open(ctx, source)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, state TEXT NOT NULL)`); err != nil {
		return err
	}

	orders, reports := &Orders{db: db, timeToPay: timeToPay}, &Reports{}
	pp := postprocessor.New(dig.New())
	defer func() { err = errors.Join(err, pp.Destroy(context.WithoutCancel(ctx))) }()
	scheduler := func() (*cluster.Scheduler, error) { return cluster.NewScheduler(store) }
	// The fields work from Start on, so it comes before the first request.
	if err := errors.Join(pp.Provide(scheduler, dig.Name("cluster")), pp.Register(orders, reports), pp.Start(ctx)); err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("PUT /orders/{id}", handle(orders.place))
	mux.Handle("POST /orders/{id}/payment", handle(orders.pay))
	mux.Handle("GET /orders/{id}", handle(orders.show))
	mux.Handle("PUT /tenants/{id}/report", handle(reports.subscribe))
	mux.Handle("DELETE /tenants/{id}/report", handle(reports.unsubscribe))
	// This example has no logins. A real service asks here who the request is from.
	anyReader := admin.WithReadAuthorizer(func(*http.Request) bool { return true })
	mux.Handle("/admin/", admin.NewHandler(pp.Registrar(), anyReader))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.Printf("the admin page is at http://%s/admin/", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// open puts the store in the application's database, so that one transaction can write to both.
func open(ctx context.Context, source string) (*sql.DB, cluster.Store, error) {
	driver, newStore := "pgx", sqlstore.Postgres
	if !strings.Contains(source, "://") {
		driver, newStore, source = "sqlite", sqlstore.SQLite, source+"?_pragma=busy_timeout(10000)&_txlock=immediate"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, nil, err
	}
	store, err := newStore(ctx, db)
	return db, store, err
}
