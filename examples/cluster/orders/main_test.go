package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/test/servers"
)

// start runs the service, and gives a function that answers with the status and the text.
func start(t *testing.T, source string, timeToPay time.Duration) (call func(method, path string) string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		defer listener.Close()
		ended <- run(ctx, listener, source, timeToPay)
	}()
	call = func(method, path string) string {
		request, _ := http.NewRequestWithContext(ctx, method, "http://"+listener.Addr().String()+path, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
	}
	return call, func() {
		cancel()
		assert.NoError(t, <-ended)
	}
}

func TestSchedulesOutlastARestart(t *testing.T) {
	for name, source := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "orders.db") },
		"postgres": func(t *testing.T) string { return servers.For(t, servers.Postgres).URL },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := source(t)
			call, stop := start(t, source, time.Hour)
			assert.Equal(t, "201 open", call("PUT", "/orders/1"))
			assert.Equal(t, "409 that order exists", call("PUT", "/orders/1"))
			assert.Regexp(t, `^200 the next is on Mon, .* 09:00:00 JST$`, call("PUT", "/tenants/acme/report?day=mon&hour=9&zone=Asia/Tokyo"))
			assert.Regexp(t, `^400 .*not a time of the week`, call("PUT", "/tenants/acme/report?day=*&hour=9"))
			stop()

			call, stop = start(t, source, time.Millisecond)
			defer stop()
			const first = "/admin/?api=instance&name=Orders.Expire&key=1"
			assert.Regexp(t, `^200 .*"state":"scheduled"`, call("GET", first))
			assert.Equal(t, "200 paid", call("POST", "/orders/1/payment"))
			assert.Regexp(t, `^404`, call("GET", first))
			assert.Equal(t, "200 stopped", call("DELETE", "/tenants/acme/report"))

			assert.Equal(t, "201 open", call("PUT", "/orders/2"))
			assert.Eventually(t, func() bool { return call("GET", "/orders/2") == "200 expired" }, time.Minute, 20*time.Millisecond)
		})
	}
}
