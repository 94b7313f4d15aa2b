// Command prometheus serves the metrics of its scheduled tasks at /metrics.
// The alert that goes with them is in alerts.yml.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"time"
	_ "time/tzdata"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/springtime/springtime/contrib/springotel"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

// Reports has a task that is rare enough to need an alert, and a frequent one.
type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 2 * * *" zone:"Europe/Berlin"`
	_ scheduling.Scheduled `method:"Poll" fixedRate:"${reports.poll:2s}"`
}

// Nightly stands for the day's report.
func (*Reports) Nightly() { log.Print("sending the nightly report") }

// Poll stands for a quick look at a queue.
func (*Reports) Poll() { time.Sleep(30 * time.Millisecond) }

func main() {
	addr := flag.String("addr", "127.0.0.1:9464", "where to listen")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving http://%s/metrics", listener.Addr())
	if err := run(context.Background(), listener); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, listener net.Listener) error {
	registry := prometheus.NewRegistry()
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry))
	if err != nil {
		return err
	}
	meters := metric.NewMeterProvider(metric.WithReader(exporter))

	pp := postprocessor.New(nil)
	if err := pp.Register(&Reports{}, springotel.New(springotel.WithMeterProvider(meters))); err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Print(err)
		}
	}()
	return errors.Join(pp.Run(ctx), server.Close(), meters.Shutdown(context.WithoutCancel(ctx)))
}
