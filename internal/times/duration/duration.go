// Package duration reads a duration in any of the forms that Go and Spring users write.
package duration

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day       = 24 * time.Hour
	maxLength = 100

	number    = `(\d+(?:\.\d*)?|\.\d+)`
	isoNumber = `(\d+(?:[.,]\d+)?)`
)

var (
	// A bare number may be a Java literal, such as 5_000L, or a float as a configuration
	// library prints it, such as 3.6e+06.
	bare = regexp.MustCompile(`^(\d+(?:_\d+)*(?:\.\d+)?(?:e\+?\d\d?)?)l?$`)
	// A product is Java's constant expression, such as 5 * 60 * 1000L.
	factor = regexp.MustCompile(`^[\s(]*(\d+(?:_\d+)*)l?[\s)]*$`)
	term   = regexp.MustCompile(`^` + number + `\s*([a-zµμ]+)\s*`)
	iso    = regexp.MustCompile(`^p(?:` + isoNumber + `w)?(?:` + isoNumber + `d)?` +
		`(?:t(?:` + isoNumber + `h)?(?:` + isoNumber + `m)?(?:` + isoNumber + `s)?)?$`)
	isoCalendar = regexp.MustCompile(`^p[^t]*[ym]`)

	errForm = errors.New("not a duration; write it like 1h30m, 1.5s, 2d, PT5S or 5000")

	// ErrForever is for Long.MAX_VALUE, which Spring's users write to mean never.
	ErrForever = errors.New("it stands for never, and is longer than the limit of 292 years")
)

// Unit reads the name of a unit: s, seconds, SECONDS or TimeUnit.SECONDS.
func Unit(name string) (time.Duration, error) {
	switch strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "timeunit.") {
	case "ns", "nanos", "nanosecond", "nanoseconds":
		return time.Nanosecond, nil
	case "us", "µs", "μs", "micros", "microsecond", "microseconds":
		return time.Microsecond, nil
	case "ms", "millis", "millisecond", "milliseconds":
		return time.Millisecond, nil
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, nil
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, nil
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, nil
	case "d", "day", "days":
		return day, nil
	}
	return 0, fmt.Errorf("unknown unit %.40q; use ns, us, ms, s, m, h or d, or their names", name)
}

// Parse reads Go's form with days added, ISO 8601, or a bare number of unit,
// which may be a product of whole numbers.
// Errors do not repeat the text.
func Parse(text string, unit time.Duration) (time.Duration, error) {
	if len(text) > maxLength {
		return 0, fmt.Errorf("longer than the limit of %d bytes; write it like 1h30m", maxLength)
	}
	text, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	var total sum
	if err := total.read(text, unit); err != nil {
		return 0, err
	}
	nanos := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanos.IsInt64() {
		if strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), "l") == strconv.FormatInt(math.MaxInt64, 10) {
			return 0, ErrForever
		}
		return 0, errors.New("longer than the limit of 292 years; shorten it")
	}
	if negative {
		nanos.Neg(nanos)
	}
	return time.Duration(nanos.Int64()), nil
}

// sum is exact, so that fractions and overflow need no care of their own.
type sum struct{ big.Rat }

func (s *sum) read(text string, unit time.Duration) error {
	if m := bare.FindStringSubmatch(text); m != nil {
		s.add(strings.ReplaceAll(m[1], "_", ""), unit)
		return nil
	}
	if strings.TrimPrefix(text, "java.lang.") == "long.max_value" {
		return ErrForever
	}
	if strings.Contains(text, "*") {
		return s.readProduct(text, unit)
	}
	if isoCalendar.MatchString(text) {
		return errors.New("years and months have no fixed length; use days, a cron expression, or PT5M for minutes")
	}
	if m := iso.FindStringSubmatch(text); m != nil && text != "p" && !strings.HasSuffix(text, "t") {
		for i, unit := range []time.Duration{7 * day, day, time.Hour, time.Minute, time.Second} {
			s.add(strings.ReplaceAll(m[i+1], ",", "."), unit)
		}
		return nil
	}
	for first := true; first || text != ""; first = false {
		m := term.FindStringSubmatch(text)
		if m == nil {
			return errForm
		}
		unit, err := Unit(m[2])
		if err != nil {
			return err
		}
		s.add(m[1], unit)
		text = text[len(m[0]):]
	}
	return nil
}

func (s *sum) readProduct(text string, unit time.Duration) error {
	product := big.NewInt(1)
	for part := range strings.SplitSeq(text, "*") {
		m := factor.FindStringSubmatch(part)
		if m == nil || strings.Count(text, "(") != strings.Count(text, ")") {
			return errors.New("a product takes whole numbers without units, as in 5 * 60 * 1000; or write it like 5m")
		}
		n, _ := new(big.Int).SetString(strings.ReplaceAll(m[1], "_", ""), 10)
		product.Mul(product, n)
	}
	s.add(product.String(), unit)
	return nil
}

func (s *sum) add(decimal string, unit time.Duration) {
	if n, ok := new(big.Rat).SetString(decimal); ok {
		s.Add(&s.Rat, n.Mul(n, new(big.Rat).SetInt64(int64(unit))))
	}
}
