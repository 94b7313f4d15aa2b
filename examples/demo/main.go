// Demo serves the admin page over the tasks of an imaginary web shop.
//
//	go run ./examples/demo [-addr 127.0.0.1:8080]
package main

import (
	"context"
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
	_ "time/tzdata" // the tasks name zones, and the machine may have none

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "`host:port` to listen on; port 0 takes a free one")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q; an address goes after -addr\n", flag.Arg(0))
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	if err := run(ctx, *addr, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, addr string, out io.Writer) (err error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address, as in -addr 127.0.0.1:0", err)
	}
	defer listener.Close()

	// The tasks fail on purpose, and the page shows it: logs would bury the address.
	pp := postprocessor.New(nil, postprocessor.WithPoolOptions(
		scheduling.WithPoolSize(12), scheduling.WithHistory(200), scheduling.WithLogger(slog.New(slog.DiscardHandler))))
	defer func() { err = errors.Join(err, pp.Destroy(context.WithoutCancel(ctx))) }()
	billing := &Billing{worker: worker{ctx.Done()}}
	if err := pp.Register(append(newShop(ctx.Done()), billing)...); err != nil {
		return err
	}
	if err := pp.Start(ctx); err != nil {
		return err
	}
	if err := pp.Registrar().PauseWithReason(ctx, "Mail.SendNewsletter", "the spring issue is not ready"); err != nil {
		return err
	}
	if err := billing.seed(ctx, pp.Registrar()); err != nil {
		return err
	}

	// Nothing here is real, so anyone may do anything.
	anyone := func(_ *http.Request, action admin.Action) bool {
		fmt.Fprintf(out, "%s %q\n", action.Verb, action.Task)
		return true
	}
	anyReader := admin.WithReadAuthorizer(func(*http.Request) bool { return true })
	showData := admin.WithInstanceData(func(*http.Request, string) bool { return true })
	server := &http.Server{
		Handler:           admin.NewHandler(pp.Registrar(), admin.WithAuthorizer(anyone), anyReader, showData),
		ReadHeaderTimeout: 10 * time.Second,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Fprintf(out, "The admin page is at http://%s/ (Ctrl-C to stop)\n", listener.Addr())
	fmt.Fprintf(out, "From another terminal: go run ./cmd/springtime ctl -url http://%s/ list\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
