package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/springtime/springtime/trigger"
)

// A calendarFile is what -calendar gives, since a program's own calendars are code.
type calendarFile struct {
	trigger.Calendar
	name       string
	knownUntil string
	// guessed is set if there was no file, and only the weekend is off.
	guessed bool
}

func readCalendar(path string) (calendarFile, error) {
	base := filepath.Base(path)
	c := calendarFile{name: strings.TrimSuffix(base, filepath.Ext(base))}
	days := trigger.Days{Weekend: []time.Weekday{time.Saturday, time.Sunday}}
	text, err := os.ReadFile(path)
	// A bare name is one copied from a tag.
	if c.guessed = errors.Is(err, fs.ErrNotExist) && c.name == path; err != nil && !c.guessed {
		return c, err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if err := addDays(&days, strings.Fields(strings.ReplaceAll(line, ",", " "))); err != nil {
			return c, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	if c.Calendar, err = trigger.NewCalendar(days); err != nil {
		return c, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	c.knownUntil = days.KnownUntil
	return c, nil
}

// addDays reads the words of one line.
func addDays(days *trigger.Days, line []string) error {
	if len(line) == 0 {
		return nil
	}
	switch key, values := strings.ToLower(line[0]), line[1:]; {
	case key == "weekend":
		days.Weekend = nil
		for _, name := range values {
			day, ok := weekdayNamed(name)
			if !ok {
				return fmt.Errorf("%.40q is no weekday; write a name such as SAT", name)
			}
			days.Weekend = append(days.Weekend, day)
		}
	case key == "off":
		days.Off = append(days.Off, values...)
	case key == "working":
		days.Working = append(days.Working, values...)
	case key == "knownuntil" && len(values) == 1:
		days.KnownUntil = values[0]
	case '0' <= key[0] && key[0] <= '9':
		days.Off = append(days.Off, line...)
	default:
		return fmt.Errorf("%.40q is unknown; write weekend with names of days, off or working with dates, or knownUntil with one date", line[0])
	}
	return nil
}

func weekdayNamed(name string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return day, true
		}
	}
	return 0, false
}
