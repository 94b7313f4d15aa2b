package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"time"

	"github.com/springtime/springtime/cluster/sqlstore"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Report is a tenant's standing order for one.
type Report struct{ Tenant string }

// Reports go out on each tenant's own schedule.
type Reports struct {
	Schedules scheduling.Instances[Report] `method:"Send" retries:"5"`

	db    *sql.DB
	mails *Mails
}

// Send reports on the time since the occurrence before. Complete commits with the mail, so a crash
// cannot bring a second one.
func (r *Reports) Send(ctx context.Context, report Report) error {
	run, _ := scheduling.RunFrom(ctx)
	return unlessErased(changeTenant(ctx, r.db, report.Tenant, func(tx *sql.Tx, tenant *Tenant) error {
		var cents int64
		const sum = `SELECT coalesce(sum(cents), 0) FROM invoices WHERE tenant = $1 AND issued >= $2 AND issued < $3`
		if err := tx.QueryRowContext(ctx, sum, tenant.ID, run.Previous.Unix(), run.Scheduled.Unix()).Scan(&cents); err != nil {
			return err
		}
		mail := Mail{Tenant: tenant.ID, Text: fmt.Sprintf("Report: we invoiced %d cents.", cents)}
		if err := r.mails.Queue(ctx, tx, fmt.Sprint("report-", run.Scheduled.Unix()), mail); err != nil {
			return err
		}
		return scheduling.Complete(ctx, sqlstore.InTx(tx))
	}))
}

// handleSchedule takes a form with a schedule and a zone, and answers with what it understood.
func (r *Reports) handleSchedule(w http.ResponseWriter, request *http.Request, id string) error {
	ctx := request.Context()
	schedule, err := parseSchedule(request.FormValue("schedule"), request.FormValue("zone"))
	if err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	next, ok := schedule.Next(trigger.Context{Now: time.Now()})
	if !ok {
		return refusal{http.StatusBadRequest, "that schedule has no time to come; give it a later end"}
	}
	err = changeTenant(ctx, r.db, id, func(tx *sql.Tx, _ *Tenant) error {
		return r.Schedules.Put(ctx, key(id, "report"), schedule, Report{Tenant: id}, sqlstore.InTx(tx))
	})
	if err != nil {
		return err
	}
	return writeJSON(w, map[string]string{"schedule": trigger.Describe(schedule).Words(), "next": next.Format(time.RFC3339)})
}

// parseSchedule reads a cron expression or a recurrence rule. Its errors are worded for the tenant.
// Each report covers its own period, so none is skipped after an outage.
func parseSchedule(text, zoneName string) (trigger.Trigger, error) {
	zone, err := trigger.ParseZone(zoneName)
	if err != nil {
		return nil, err
	}
	return trigger.Parse(text, trigger.In(zone), trigger.MinInterval(time.Hour), trigger.OnMisfire(trigger.MisfireAll))
}

func (r *Reports) handleStop(_ http.ResponseWriter, request *http.Request, id string) error {
	_, err := r.Schedules.Delete(request.Context(), key(id, "report"))
	return err
}
