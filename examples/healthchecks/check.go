package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const (
	pingTimeout = 5 * time.Second
	maxWaiting  = 16
)

// A Check pings URL/start when an attempt of the task begins, URL when it succeeds, and
// URL/fail when it fails for good. The pings go out in order, on a goroutine of their own,
// so that the monitor can neither slow a run nor fail it.
type Check struct {
	Task, URL string

	registrar *registrar.ScheduledTaskRegistrar
	address   *url.URL
	waiting   chan func()
}

// ConfigureTasks makes Check a [registrar.SchedulingConfigurer].
func (c *Check) ConfigureTasks(r *registrar.ScheduledTaskRegistrar) (err error) {
	if c.address, err = url.Parse(c.URL); err != nil || c.address.Host == "" {
		return fmt.Errorf("the check of task %q has no ping URL; give it the one that the monitor shows", c.Task)
	}
	c.registrar, c.waiting = r, make(chan func(), maxWaiting)
	go func() {
		for job := <-c.waiting; job != nil; job = <-c.waiting {
			job()
		}
	}()
	return r.Use(c.around)
}

func (c *Check) around(ctx context.Context, run scheduling.Run, next func(context.Context) error) error {
	if run.Name != c.Task {
		return next(ctx)
	}
	id := newRunID()
	c.ping("start", id)
	err := next(ctx)
	switch {
	case err == nil:
		c.ping("", id)
	case errors.Is(ctx.Err(), context.Canceled), c.willRetry(run, err):
		c.ping("log", id) // if no success follows, the monitor's own grace time runs out
	default:
		c.ping("fail", id)
	}
	return err
}

func (c *Check) willRetry(run scheduling.Run, err error) bool {
	task, _ := c.registrar.Find(run.Name)
	return run.Attempt <= task.Retries && scheduling.Record{Run: run, Outcome: scheduling.OutcomeFailed, Err: err}.Retryable()
}

// newRunID makes the UUID by which the monitor pairs a start with its end.
func newRunID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (c *Check) ping(signal, id string) {
	address := c.address.JoinPath(signal)
	query := address.Query()
	query.Set("rid", id)
	address.RawQuery = query.Encode()
	select {
	case c.waiting <- func() { c.send(address.String()) }:
	default:
		slog.Warn("ping dropped: the monitor is too slow", "task", c.Task)
	}
}

func (c *Check) send(address string) {
	response, err := (&http.Client{Timeout: pingTimeout}).Post(address, "text/plain", nil)
	if err != nil {
		slog.Warn("ping failed", "task", c.Task, "error", errors.Unwrap(err)) // the whole error has the secret URL
		return
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		slog.Warn("ping refused", "task", c.Task, "status", response.Status)
	}
}

// Destroy is called once the runs have drained, and gives their last pings time to go out.
func (c *Check) Destroy(ctx context.Context) error {
	if c.waiting == nil {
		return nil
	}
	sent := make(chan struct{})
	go func() {
		c.waiting <- func() { close(sent) }
		c.waiting <- nil
	}()
	select {
	case <-sent:
	case <-ctx.Done():
	case <-time.After(pingTimeout):
	}
	return nil
}
