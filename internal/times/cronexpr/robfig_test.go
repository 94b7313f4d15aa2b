package cronexpr_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
)

func robfigParser() cron.Parser {
	return cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
}

func TestAgreesWithRobfig(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	compared := 0
	for range 3000 {
		text := func(u unit) string { return orStar(r, u.random(r)).text }
		day, weekday := text(dayUnit), text(unit{low: 0, high: 6})
		fields := []string{text(minuteUnit), text(hourUnit), day, text(monthUnit), weekday}
		switch {
		case r.IntN(2) == 0:
			// With six fields, robfig ORs the days and steps the weekday as crontab does.
			if weekday != "*" && (day != "*" || strings.Contains(weekday, "/")) {
				continue
			}
			fields = append([]string{text(secondUnit)}, fields...)
		case day != "*" && weekday != "*" && (day[0] == '*' || weekday[0] == '*'):
			continue // crontab counts */2 as a star; robfig does not
		}
		expr := "CRON_TZ=" + []string{"UTC", "Asia/Kathmandu", "Europe/Berlin", "America/New_York"}[r.IntN(4)] + " " + strings.Join(fields, " ")
		theirs, err := robfigParser().Parse(expr)
		require.NoError(t, err, expr)
		at := time.Unix(1.6e9+r.Int64N(4e8), r.Int64N(1e9))
		ours, err := cronexpr.Parse(expr, nil, true)
		if err != nil {
			require.Zero(t, theirs.Next(at), "%s: %v", expr, err)
			continue
		}
		for range 3 {
			want := theirs.Next(at)
			if want.IsZero() {
				break // it gives up after five years
			}
			got, _ := ours.Next(at)
			require.Equal(t, want.UTC(), got.UTC(), "%s after %v", expr, at)
			at = got
			compared++
		}
	}
	require.Greater(t, compared, 5000)
}

// BenchmarkNext starts from instants spread over the coming week, as a running scheduler does.
func BenchmarkNext(b *testing.B) {
	r := rand.New(rand.NewPCG(9, 10))
	var starts [1024]time.Time
	for i := range starts {
		starts[i] = time.Now().Add(time.Duration(r.Int64N(int64(7 * 24 * time.Hour))))
	}
	for _, zone := range []string{"UTC", "America/New_York"} {
		for _, tc := range [][2]string{
			{"second", "* * * * * *"},
			{"10s", "*/10 * * * * *"},
			{"busy", "* * 0-22 * * MON-SAT"},
			{"5min", "0 */5 * * * *"},
			{"daily", "0 30 2 * * *"},
			{"office", "0 */15 9-17 * * MON-FRI"},
			{"monthly", "0 0 0 1 * *"},
			{"leapday", "0 0 0 29 2 *"},
		} {
			expr := "TZ=" + zone + " " + tc[1]
			ours, err := cronexpr.Parse(expr, nil, false)
			require.NoError(b, err)
			theirs, err := robfigParser().Parse(expr)
			require.NoError(b, err)
			b.Run(zone+"/"+tc[0]+"/springtime", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					ours.Next(starts[i%len(starts)])
				}
			})
			b.Run(zone+"/"+tc[0]+"/robfig", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					theirs.Next(starts[i%len(starts)])
				}
			})
		}
	}
}

func BenchmarkParse(b *testing.B) {
	const expr = "0 */15 9-17 * * MON-FRI"
	b.Run("springtime", func(b *testing.B) {
		for b.Loop() {
			_, _ = cronexpr.Parse(expr, nil, false)
		}
	})
	b.Run("robfig", func(b *testing.B) {
		for parser := robfigParser(); b.Loop(); {
			_, _ = parser.Parse(expr)
		}
	})
}
