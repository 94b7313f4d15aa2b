// Subscriptions is a small multi-tenant service, with trials, invoices, reminders, reports and mail.
// Its README is a walk through it.
//
//	subscriptions [flags]          serves HTTP and runs the tasks
//	subscriptions [flags] web      serves HTTP and runs nothing
//	subscriptions [flags] worker   runs the tasks
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // Tenants name zones, and the machine may have none.

	"github.com/springtime/springtime/postprocessor"
)

// Config is what the flags and the environment say.
type Config struct {
	Database      string
	Addr          string
	AdminPassword string
	Trial         time.Duration
	TimeToPay     time.Duration
}

func main() {
	config := Config{AdminPassword: os.Getenv("ADMIN_PASSWORD")}
	flag.StringVar(&config.Database, "db", "subscriptions.db", "a SQLite `file`, or a postgres:// URL")
	flag.StringVar(&config.Addr, "addr", "127.0.0.1:8080", "the `host:port` to listen on")
	flag.DurationVar(&config.Trial, "trial", 14*24*time.Hour, "how long a trial lasts")
	flag.DurationVar(&config.TimeToPay, "time-to-pay", 3*24*time.Hour, "the wait before each reminder")
	flag.Parse()
	if flag.NArg() > 1 {
		log.Fatalf("%q follows the role; put the flags first", flag.Arg(1))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	if err := run(ctx, flag.Arg(0), config); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, role string, config Config) (err error) {
	var options []postprocessor.Option
	switch role {
	case "", "worker":
	case "web":
		// The process can still put, read and control what is in the store.
		options = append(options, postprocessor.WithProperty("scheduling.enabled", "false"))
	default:
		return fmt.Errorf("there is no role %q; give web or worker, or none for both", role)
	}

	db, store, err := openDatabase(ctx, config.Database)
	if err != nil {
		return err
	}
	defer db.Close()
	service := NewService(db, logMailer{}, config)
	pp, err := service.Wire(store, options...)
	if err != nil {
		return err
	}
	if role == "worker" {
		return pp.Run(ctx)
	}

	// The Instances fields work from Start until Destroy, so the server lives between the two.
	defer func() { err = errors.Join(err, pp.Destroy(context.WithoutCancel(ctx))) }()
	if err := pp.Start(ctx); err != nil {
		return err
	}
	return serve(ctx, config.Addr, service.Routes(adminPage(pp.Registrar(), config.AdminPassword)))
}
