package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"time"
)

// A tenant's id has no slash, so no tenant's keys begin with another's prefix.
var validTenant = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// A refusal is an error whose text is meant for the client.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// A handler serves a request about the tenant in the path.
type handler func(w http.ResponseWriter, r *http.Request, tenant string) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tenant := r.PathValue("tenant")
	if !validTenant.MatchString(tenant) {
		http.Error(w, "a tenant's id is up to 64 small letters, digits and dashes", http.StatusBadRequest)
		return
	}
	err := h(w, r, tenant)
	var refused refusal
	switch {
	case errors.As(err, &refused):
		http.Error(w, refused.text, refused.status)
	case err != nil:
		slog.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "tenant", tenant, "error", err)
		http.Error(w, "that failed; try again", http.StatusInternalServerError)
	}
}

func writeJSON[T any](w http.ResponseWriter, answer T) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(answer)
}

// serve answers requests until ctx ends, and then lets those in flight finish.
func serve(ctx context.Context, addr string, routes http.Handler) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	slog.InfoContext(ctx, "listening", "url", "http://"+listener.Addr().String())
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return server.Shutdown(grace)
}
