// Package words has the phrases from which a schedule is put into English.
package words

import (
	"fmt"
	"strings"
	"time"
)

// Duration is Go's form without the zero units at its end: 1h, not 1h0m0s.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Instances stands in place of a schedule for a method of instances.
const Instances = "when each of its instances says"

// Span writes a duration for someone who does not know Go's form: "1 hour 30 minutes".
func Span(d time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}, {"millisecond", time.Millisecond}} {
		switch count := d / unit.length; {
		case count == 1:
			parts = append(parts, "1 "+unit.name)
		case count > 1:
			parts = append(parts, fmt.Sprintf("%d %ss", count, unit.name))
		}
		d %= unit.length
	}
	if d > 0 || parts == nil {
		parts = append(parts, d.String())
	}
	return strings.Join(parts, " ")
}
