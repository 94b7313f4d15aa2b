package trigger

import (
	"fmt"
	"time"

	"github.com/springtime/springtime/internal/cronexpr"
)

// Cron fires when the wall clock matches expr: six fields in Spring's dialect,
// five in crontab's, or a macro such as @daily. "@every 90s" is a fixed rate whose
// first run is one period away. It takes [In], [FollowClock] and [OnMisfire].
//
// A fixed time that daylight saving skips fires once, just after the gap, and one
// that it repeats fires the first time only.
func Cron(expr string, opts ...Option) (Trigger, error) {
	s, misfire, err := collect(opts, optIn|optFollowClock|optMisfire, MisfireSkip)
	var schedule *cronexpr.Schedule
	if err == nil {
		schedule, err = cronexpr.Parse(expr, s.zone, s.given&optFollowClock != 0)
	}
	if err != nil {
		return nil, fmt.Errorf("trigger: cron %.200q: %w", expr, err)
	}
	if period := schedule.Every(); period > 0 {
		if s.given&optMisfire == 0 {
			misfire = codeOnce
		}
		return &fixedRate{period: period, initialDelay: period, misfire: misfire}, nil
	}
	return &cron{schedule: schedule, misfire: misfire}, nil
}

type cron struct {
	schedule *cronexpr.Schedule
	misfire  misfireCode
}

func (t *cron) Next(c Context) (time.Time, bool) {
	return t.schedule.Next(t.misfire.countFrom(&c))
}
