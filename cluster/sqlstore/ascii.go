package sqlstore

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A database in an encoding such as EUC_JP refuses most characters, but holds ASCII. The
// scheduler's data is JSON, so it is stored with JSON's own escapes, which a replica of any
// release reads.

func escapeJSON(data string) string {
	var escaped strings.Builder
	for _, r := range data {
		if r < utf8.RuneSelf {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04X`, unit)
		}
	}
	return escaped.String()
}

// escapes matches an escaped backslash, so that it starts nothing, or what escapeJSON writes.
var escapes = regexp.MustCompile(`\\\\|(?:\\u(?:00[89A-F][0-9A-F]|0[1-9A-F][0-9A-F]{2}|[1-9A-F][0-9A-F]{3}))+`)

func unescapeJSON(stored string) string {
	return escapes.ReplaceAllStringFunc(stored, func(match string) string {
		if match == `\\` {
			return match
		}
		var text string
		_ = json.Unmarshal([]byte(`"`+match+`"`), &text) // The pattern admits only valid escapes.
		return text
	})
}
