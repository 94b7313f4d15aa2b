package postprocessor

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/duration"
	"github.com/springtime/springtime/internal/placeholder"
)

const (
	enabledKey  = "scheduling.enabled"
	poolSizeKey = "scheduling.pool.size"
	graceKey    = "scheduling.shutdown.grace"
)

// settings are the properties that concern no one task.
type settings struct {
	disabled bool
	poolSize int           // 0 if not set
	grace    time.Duration // negative if not set
}

func (p *PostProcessor) readSettings() (s settings, errs []error) {
	read := func(key string, parse func(text string) error) {
		text, err := placeholder.Expand("${"+key+":}", p.lookup)
		if text = strings.TrimSpace(text); text != "" {
			key, err = fmt.Sprintf("%s %.200q", key, text), parse(text)
		}
		if err != nil {
			errs = append(errs, mistake(key, err))
		}
	}
	s.grace = -1
	read(enabledKey, func(text string) error {
		switch strings.ToLower(text) {
		case "true", "on", "yes", "1":
		case "false", "off", "no", "0":
			s.disabled = true
		default:
			return errors.New("not a switch; use true or false")
		}
		return nil
	})
	read(poolSizeKey, func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return errors.New("not a number of workers; use a whole number, 1 or more")
		}
		s.poolSize = n
		return nil
	})
	read(graceKey, func(text string) (err error) {
		if s.grace, err = duration.Parse(text, time.Millisecond); s.grace < 0 {
			return errors.New("it is negative; use 0 or more")
		}
		return err
	})
	return s, errs
}

// apply passes on what differs from the settings in force.
func (p *PostProcessor) apply(s settings) (err error) {
	if s.poolSize > 0 && s.poolSize != p.settings.poolSize {
		err = p.registrar.SetPoolSize(s.poolSize)
	}
	if s.grace >= 0 {
		err = errors.Join(err, p.registrar.SetGracePeriod(s.grace))
	}
	p.settings = s
	return err
}
