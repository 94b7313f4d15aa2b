package cronexpr_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/times/cronexpr"
)

func FuzzCron(f *testing.F) {
	for _, seed := range []string{
		"0 30 2 * * ?", "*/5 9-17 1,15 JAN-jun mon-FRI", "0 0 0 L-3,15W,LW * 5L,SUN#2", "0 0 0 29 2 7-3/2",
		"TZ=Pacific/Apia 0 0 12 30 12 *", "CRON_TZ=Australia/Lord_Howe 0 15 2 * * *", "TZ=GMT+8 @daily", "@every 1h 30m", "TZ=0",
	} {
		f.Add(seed, int64(1325000000), false)
	}
	fuzz(f, cronexpr.Default)
}

func FuzzQuartz(f *testing.F) {
	for _, seed := range []string{
		"0 0 22-6/2 ? NOV-FEB 6-2", "0/0 /5 * L-3W * ? 2027-2040/3,2099", "0 0 0 ? * 6#3 *", "0 0 0 ? * L",
		"cron(0/15 6 ? * 2L 2030)", "TZ=Asia/Tokyo cron(0 6 * * ? *)", "rate(5 minutes)", `"0 0 0 * * ?" # nightly`,
	} {
		f.Add(seed, int64(1325000000), false)
	}
	fuzz(f, cronexpr.Quartz)
}

func FuzzRobfig(f *testing.F) {
	for _, seed := range []string{"0 0 9 1-7 * MON", "? */5 1,,2 */2 jan-jun 0-6/2", "TZ=UTC", "CRON_TZ=UTC @every 1500ms", "@weekly"} {
		f.Add(seed, int64(1325000000), true)
	}
	fuzz(f, cronexpr.Robfig)
}

func fuzz(f *testing.F, dialect cronexpr.Dialect) {
	berlin := mustParse(f, "TZ=Europe/Berlin @daily").Location()
	f.Fuzz(func(t *testing.T, expr string, unix int64, followClock bool) {
		var in *time.Location
		if !strings.Contains(expr, "=") {
			in = berlin
		}
		s, err := dialect.Parse(expr, in, followClock)
		if err != nil {
			require.NotContains(t, err.Error(), "\n")
			return
		}
		require.NotEmpty(t, s.Words())
		again, err := dialect.Parse(strings.ToLower(s.String()), s.Location(), followClock)
		require.NoError(t, err)
		require.Equal(t, s.Words(), again.Words())

		from := time.Unix(unix%1e12, 0)
		next, ok := s.Next(from)
		if !ok {
			return
		}
		require.True(t, next.After(from), "%v is not after %v", next, from)
		if s.Every() != 0 {
			return
		}
		s.Moved(next)
		for _, between := range []time.Time{time.Unix((from.Unix()+next.Unix()-1)/2-1, 0), next.Add(-1)} {
			if same, _ := again.Next(between); between.After(from) {
				require.True(t, same.Equal(next), "%v from %v, but %v from %v", next, from, same, between)
			}
		}
	})
}
