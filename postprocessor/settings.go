package postprocessor

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/declare/placeholder"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/times/cronexpr"
	"github.com/springtime/springtime/internal/times/duration"
	"github.com/springtime/springtime/trigger"
)

const (
	enabledKey  = "scheduling.enabled"
	poolSizeKey = "scheduling.pool.size"
	graceKey    = "scheduling.shutdown.grace"
)

// settings are the properties that concern no one task.
type settings struct {
	disabled bool
	dialect  trigger.Dialect
	poolSize int           // 0 if not set
	grace    time.Duration // negative if not set
}

func (p *PostProcessor) readSettings() (s settings, errs []error) {
	read := func(key string, parse func(text string) error) {
		text, err := placeholder.Expand("${"+key+":}", p.properties.get)
		text = cronexpr.Bare(strings.TrimSpace(text))
		if text != "" {
			key, err = fmt.Sprintf("%s %.200q", key, text), parse(text)
		}
		if err != nil {
			errs = append(errs, mistake(key, err))
		}
	}
	s.grace = -1
	read(enabledKey, func(text string) error {
		enabled, err := tag.Switch(text)
		s.disabled = err == nil && !enabled
		return err
	})
	read(tag.DialectProperty, func(text string) (err error) {
		s.dialect, err = tag.ParseDialect(text)
		return err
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
		s.grace, err = duration.Parse(text, time.Millisecond)
		if s.grace < 0 {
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
	return errors.Join(err, p.useDialect(s.dialect))
}

// useDialect leaves alone a dialect that a configurer has set, until the property changes.
func (p *PostProcessor) useDialect(dialect trigger.Dialect) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if dialect == p.dialect {
		return nil
	}
	p.dialect = dialect
	return p.registrar.SetDialect(dialect)
}

func (p *PostProcessor) defaultDialect() trigger.Dialect {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dialect
}
