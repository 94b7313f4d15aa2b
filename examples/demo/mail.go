package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Letter is the data of a mail that waits to be sent.
type Letter struct {
	Tenant, To, Subject string
}

// Mail sends for several tenants, which take turns, through one mail server that has a limit.
type Mail struct {
	Outbox scheduling.Instances[Letter] `method:"Send" groupBy:"Tenant" limit:"smtp: 2/s, 1 per group"`

	_ scheduling.Scheduled `method:"SendNewsletter" cron:"0 0 9 * * TUE" zone:"America/New_York" limit:"smtp: 2/s"`
	_ scheduling.Scheduled `method:"SendDigest" fixedRate:"15s"`
}

// Send delivers one letter.
func (*Mail) Send(ctx context.Context, _ Letter) error { return work(ctx, 2*time.Second) }

// SendNewsletter writes to every subscriber.
func (*Mail) SendNewsletter(ctx context.Context) error { return work(ctx, 20*time.Second) }

// SendDigest is paused by the demo.
func (*Mail) SendDigest(ctx context.Context) error { return work(ctx, time.Second) }

// confirm puts the letters for n new orders. One tenant has most of them.
func (m *Mail) confirm(ctx context.Context, n int) error {
	tenants := []string{"acme", "acme", "acme", "acme", "globex", "initech"}
	now := trigger.Now()
	letters := make([]scheduling.InstanceSpec[Letter], n)
	for i, first := 0, 10_000_000+rand.N(80_000_000); i < n; i++ {
		tenant, order := tenants[rand.N(len(tenants))], first+i
		letters[i] = scheduling.InstanceSpec[Letter]{
			Key: fmt.Sprintf("%s/order-%d", tenant, order), Trigger: now,
			Data: Letter{Tenant: tenant, To: fmt.Sprintf("customer-%d@example.com", rand.N(5000)), Subject: fmt.Sprint("Your order ", order)},
		}
	}
	return m.Outbox.PutAll(ctx, letters)
}
