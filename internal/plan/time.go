package plan

import (
	"math"
	"time"
)

// A Time is an instant in a third of the space of a [time.Time], since a pool may hold a
// million states. Times compare with < and ==, and the zero Time is no time at all.
//
// It counts nanoseconds between the years 1684 and 2255, and whole seconds beyond them.
type Time uint64

const (
	// Never is later than any instant.
	Never Time = math.MaxUint64

	epoch        = 1 << 63
	exactSeconds = 9_000_000_000
	exact        = exactSeconds * int64(time.Second)
	// farSeconds, a billion years, keeps the count within 64 bits.
	farSeconds = 1 << 55
)

// TimeOf converts t. The zero time gives the zero Time.
func TimeOf(t time.Time) Time {
	switch seconds := t.Unix(); {
	case seconds >= exactSeconds:
		return UnixNano(exact + min(seconds, farSeconds) - exactSeconds)
	case seconds >= -exactSeconds:
		return UnixNano(t.UnixNano())
	case t.IsZero():
		return 0
	default:
		return UnixNano(-exact + max(seconds, -farSeconds) + exactSeconds)
	}
}

// UnixNano is the inverse of [Time.UnixNano].
func UnixNano(n int64) Time { return Time(n) + epoch }

// UnixNano gives t as a signed count, which is Unix nanoseconds between 1684 and 2255.
func (t Time) UnixNano() int64 { return int64(t - epoch) }

// In converts t back, in that zone or, if it is nil, the local one.
func (t Time) In(zone *time.Location) time.Time {
	if zone == nil {
		zone = time.Local
	}
	switch n := t.UnixNano(); {
	case t == 0:
		return time.Time{}
	case n > exact:
		return time.Unix(exactSeconds+n-exact, 0).In(zone)
	case n < -exact:
		return time.Unix(-exactSeconds+n+exact, 0).In(zone)
	default:
		return time.Unix(0, n).In(zone)
	}
}

// ordinary reports that t is within 146 years of 1970, so that no sum or difference of
// two such counts can overflow.
func ordinary(n int64) bool { return n > -exact/2 && n < exact/2 }

// Add gives t+d.
func (t Time) Add(d time.Duration) Time {
	if ordinary(t.UnixNano()) && ordinary(int64(d)) {
		return t + Time(d)
	}
	return TimeOf(t.In(time.UTC).Add(d))
}

// Sub gives t-u, or the longest duration if that is too long.
func (t Time) Sub(u Time) time.Duration {
	if ordinary(t.UnixNano()) && ordinary(u.UnixNano()) {
		return time.Duration(t - u)
	}
	return t.In(time.UTC).Sub(u.In(time.UTC))
}

// Earliest gives the earlier of two times, either of which may be none.
func Earliest(a, b Time) Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
