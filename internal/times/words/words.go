// Package words has the phrases from which a schedule is put into English.
package words

import (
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
