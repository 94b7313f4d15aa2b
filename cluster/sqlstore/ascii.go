package sqlstore

import (
	"encoding/hex"
	"strings"
)

// A PostgreSQL database in an encoding such as EUC_JP refuses most characters, and the drivers
// disagree on how to send the rest. All of them hold ASCII alike.

const (
	lacksCharacters = `current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII')`
	// The mark is a row that nothing else can write. It goes along when such a database is dumped and
	// restored to UTF-8, where its rows would otherwise be looked for under other names.
	insertASCIIMark = `INSERT INTO springtime_schedules (namespace, name, instance_key, version, queue, group_key, failed, state, data)
SELECT '~', '~', '~', 0, '', '', false, '', '' WHERE ` + lacksCharacters + ` ON CONFLICT DO NOTHING`
	isASCIIMark = `namespace = '~' AND name = '~' AND instance_key = '~' AND version = 0`
)

// escape is followed by a byte in hexadecimal. It stands for itself and for all greater bytes, so
// escaped texts sort as the texts do.
const escape = '~'

func toASCII(text string) string {
	escaped := make([]byte, 0, len(text))
	for _, b := range []byte(text) {
		if b < escape {
			escaped = append(escaped, b)
		} else {
			escaped = hex.AppendEncode(append(escaped, escape), []byte{b})
		}
	}
	return string(escaped)
}

func fromASCII(stored string) string {
	var text []byte
	for {
		before, after, found := strings.Cut(stored, string(escape))
		text = append(text, before...)
		if !found {
			return string(text)
		}
		digits := after[:min(2, len(after))]
		text, _ = hex.AppendDecode(text, []byte(digits)) // Only toASCII writes them.
		stored = after[len(digits):]
	}
}
