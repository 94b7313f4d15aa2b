package main

import (
	"database/sql"
	"net/http"
	"time"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/postprocessor"
)

// A Service is all the components. The web process, the workers and the tests build the same one.
type Service struct {
	mails    *Mails
	trials   *Trials
	tenants  *Tenants
	dunning  *Dunning
	invoices *Invoices
	reports  *Reports
	erasure  *Erasure
}

// NewService builds the components.
func NewService(db *sql.DB, partner Mailer, config Config) *Service {
	s := &Service{}
	s.tenants = &Tenants{db: db}
	s.mails = &Mails{db: db, partner: partner}
	s.trials = &Trials{db: db, mails: s.mails, length: config.Trial}
	s.dunning = &Dunning{db: db, mails: s.mails, timeToPay: config.TimeToPay}
	s.invoices = &Invoices{db: db, mails: s.mails, dunning: s.dunning}
	s.reports = &Reports{db: db, mails: s.mails}
	s.erasure = &Erasure{db: db, schedules: []forgetter{&s.trials.Expiry, &s.dunning.Reminders, &s.reports.Schedules, &s.mails.Outbox}}
	return s
}

// Wire gives a post-processor that has not been started. The cluster is its only scheduler, and so
// the default: no tag has to name it.
func (s *Service) Wire(store cluster.Store, options ...postprocessor.Option) (*postprocessor.PostProcessor, error) {
	scheduler, err := cluster.NewScheduler(store, cluster.WithLongHistory(90*24*time.Hour))
	if err != nil {
		return nil, err
	}
	pp := postprocessor.New(nil, options...)
	return pp, pp.Register(scheduler, s.mails, s.trials, s.dunning, s.invoices, s.reports, s.erasure)
}

// Routes gives the HTTP API. Put your tenants' own login in front of it.
func (s *Service) Routes(admin http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("PUT /tenants/{tenant}", handler(s.trials.handleSignUp))
	mux.Handle("GET /tenants/{tenant}", handler(s.tenants.handleShow))
	mux.Handle("DELETE /tenants/{tenant}", handler(s.erasure.handleErase))
	mux.Handle("PUT /tenants/{tenant}/subscription", handler(s.trials.handleSubscribe))
	mux.Handle("POST /tenants/{tenant}/payment", handler(s.dunning.handlePayment))
	mux.Handle("PUT /tenants/{tenant}/report", handler(s.reports.handleSchedule))
	mux.Handle("DELETE /tenants/{tenant}/report", handler(s.reports.handleStop))
	mux.Handle("/admin/", admin)
	return mux
}
