package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/springtest"
)

const day = 24 * time.Hour

// march gives a time in March 2027, whose first day is a Monday.
func march(day, hour int) time.Time { return time.Date(2027, time.March, day, hour, 0, 0, 0, time.UTC) }

// A world is what outlasts a process: the database, and the mail that has been delivered.
type world struct {
	file string
	inbox
}

func newWorld(t *testing.T) *world { return &world{file: filepath.Join(t.TempDir(), "test.db")} }

// A process is the service while it runs in a test.
type process struct {
	*Service
	t  *testing.T
	db *sql.DB
	pp *postprocessor.PostProcessor
}

func (w *world) build(t *testing.T) *process {
	db, store, err := openDatabase(t.Context(), w.file)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	service := NewService(db, &w.inbox, Config{Trial: 14 * day, TimeToPay: 3 * day})
	pp, err := service.Wire(store)
	require.NoError(t, err)
	return &process{Service: service, t: t, db: db, pp: pp}
}

// play runs the service on SQLite for a minute of virtual time, and calls act a second in. The days
// between two plays cost nothing, and are downtime to the service.
func (w *world) play(t *testing.T, from time.Time, act func(*process)) []scheduling.Record {
	var p *process
	build := func(t *testing.T) *postprocessor.PostProcessor {
		p = w.build(t)
		return p.pp
	}
	return springtest.Play(t, from, from.Add(time.Minute), build, func(*testing.T) {
		if act != nil {
			time.Sleep(time.Second)
			act(p)
		}
	})
}

// call makes a request with a form, and gives the status and the body.
func (p *process) call(method, path, form string) string {
	request := httptest.NewRequest(method, path, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := httptest.NewRecorder()
	p.Routes(adminPage(p.pp.Registrar(), "secret")).ServeHTTP(response, request)
	return strings.TrimSpace(fmt.Sprint(response.Code, " ", response.Body))
}

// crashInto gives another world a copy of the database, which is what a crash would leave now.
func (p *process) crashInto(after *world) {
	_, err := p.db.ExecContext(p.t.Context(), "VACUUM INTO $1", after.file)
	assert.NoError(p.t, err)
}

func (p *process) signUp(id string) {
	assert.Equal(p.t, "200", p.call("PUT", "/tenants/"+id, "email="+id+"@example.com"))
}

func (p *process) subscribe(id string) {
	p.signUp(id)
	assert.Equal(p.t, "200", p.call("PUT", "/tenants/"+id+"/subscription", ""))
}

// addActiveTenants adds them with no trial and no mail.
func addActiveTenants(t *testing.T, db *sql.DB, n int) {
	_, err := db.ExecContext(t.Context(), `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
		INSERT INTO tenants (id, email, state, bucket) SELECT 't' || i, 't' || i || '@example.com', 'active', i FROM n`, n)
	assert.NoError(t, err)
}

func count(t *testing.T, db *sql.DB, rows string) (n int) {
	assert.NoError(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

// An inbox is a Mailer that keeps what it is given.
type inbox struct {
	mu        sync.Mutex
	busyUntil time.Time
	mails     []delivery
}

type delivery struct {
	at       time.Time
	to, text string
}

func (in *inbox) Send(_ context.Context, _, to, text string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if time.Now().Before(in.busyUntil) {
		return ErrBusy
	}
	in.mails = append(in.mails, delivery{time.Now(), to, text})
	return nil
}

// texts gives a tenant's mails that begin with prefix.
func (in *inbox) texts(tenant, prefix string) (texts []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, mail := range in.mails {
		if mail.to == tenant+"@example.com" && strings.HasPrefix(mail.text, prefix) {
			texts = append(texts, mail.text)
		}
	}
	return texts
}
