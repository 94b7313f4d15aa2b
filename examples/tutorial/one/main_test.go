package main

import (
	"testing"
	"time"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/springtest"
)

func TestAReportEachNight(t *testing.T) {
	t.Setenv("REPORT_CRON", "0 30 2 * * *")
	march := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)

	records := springtest.Play(t, march, march.AddDate(0, 1, 0), func(t *testing.T) *postprocessor.PostProcessor {
		pp := postprocessor.New(nil)
		if err := pp.Register(&Shop{}); err != nil {
			t.Fatal(err)
		}
		return pp
	})

	if len(records) != 31 {
		t.Errorf("March had %d reports", len(records))
	}
}
