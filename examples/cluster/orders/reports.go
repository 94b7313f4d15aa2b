package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// A Report is a tenant's wish for one.
type Report struct{ To string }

// Reports go out once a week to each tenant that asks.
type Reports struct {
	Weekly scheduling.Instances[Report] `method:"Send" scheduler:"cluster" concurrency:"8"`
}

// Send stands in for writing and mailing a report.
func (*Reports) Send(ctx context.Context, report Report) {
	run, _ := scheduling.RunFrom(ctx)
	log.Printf("sent %q the report of tenant %s for %v to %v", report.To, run.Key, run.Previous, run.Scheduled)
}

func (s *Reports) subscribe(r *http.Request, tenant string) (answer, error) {
	weekly, err := weeklyAt(r.FormValue("day"), r.FormValue("hour"), r.FormValue("zone"))
	if err != nil {
		return answer{http.StatusBadRequest, err.Error()}, nil
	}
	if err := s.Weekly.Put(r.Context(), tenant, weekly, Report{To: r.FormValue("to")}); err != nil {
		return answer{}, err
	}
	stored, _, err := s.Weekly.Get(r.Context(), tenant)
	return answer{http.StatusOK, "the next is on " + stored.Status.Next.Format(time.RFC1123)}, err
}

func (s *Reports) unsubscribe(r *http.Request, tenant string) (answer, error) {
	found, err := s.Weekly.Delete(r.Context(), tenant)
	if !found {
		return answer{http.StatusNotFound, "that tenant gets no report"}, err
	}
	return answer{http.StatusOK, "stopped"}, err
}

// weeklyAt takes no expression from the tenant, who could ask for a report every second.
func weeklyAt(day, hourText, zoneName string) (trigger.Trigger, error) {
	zone, err := time.LoadLocation(zoneName)
	hour, hourErr := strconv.Atoi(hourText)
	if _, dayErr := time.Parse("Mon", day); err != nil || hourErr != nil || dayErr != nil {
		return nil, fmt.Errorf("day %.20q, hour %.20q and zone %.40q are not a time of the week; give the likes of day=Mon, hour=9 and zone=Asia/Tokyo", day, hourText, zoneName)
	}
	return trigger.Cron(fmt.Sprintf("0 0 %d * * %s", hour, day), trigger.In(zone))
}
