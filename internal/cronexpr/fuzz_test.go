package cronexpr_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/cronexpr"
)

func FuzzCron(f *testing.F) {
	for _, seed := range []string{
		"0 30 2 * * ?", "*/5 9-17 1,15 JAN-jun mon-FRI", "0 0 0 L-3,15W,LW * 5L,SUN#2", "0 0 0 29 2 7-3/2",
		"TZ=Pacific/Apia 0 0 12 30 12 *", "CRON_TZ=Australia/Lord_Howe 0 15 2 * * *", "TZ=GMT+8 @daily", "@every 1h 30m", "TZ=0",
	} {
		f.Add(seed, int64(1325000000), false)
	}
	berlin := mustParse(f, "TZ=Europe/Berlin @daily").Location()
	f.Fuzz(func(t *testing.T, expr string, unix int64, followClock bool) {
		var in *time.Location
		if !strings.Contains(expr, "=") {
			in = berlin
		}
		s, err := cronexpr.Parse(expr, in, followClock)
		if err != nil {
			require.NotContains(t, err.Error(), "\n")
			return
		}
		require.NotEmpty(t, s.Words())
		again, err := cronexpr.Parse(strings.ToLower(s.String()), s.Location(), followClock)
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
