package placeholder

import (
	"os"
	"strings"
	"unicode"
)

// Env looks a property up in the environment, under the names that Spring Boot
// would accept: reports.poll-rate is REPORTS_POLL_RATE or REPORTS_POLLRATE.
func Env(key string) (string, bool) {
	if value, ok := os.LookupEnv(key); ok {
		return value, true
	}
	if value, ok := os.LookupEnv(envName(key)); ok || !strings.Contains(key, "-") {
		return value, ok
	}
	return os.LookupEnv(envName(strings.ReplaceAll(key, "-", "")))
}

func envName(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, key)
}
