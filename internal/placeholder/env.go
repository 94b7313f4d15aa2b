package placeholder

import (
	"os"
	"strings"
	"unicode"
)

// Env looks a property up in the environment, under the names that Spring Boot
// would accept: reports.poll-rate is REPORTS_POLL_RATE, REPORTS_POLLRATE or
// reports_poll_rate, and jobs[0].rate is JOBS_0_RATE.
func Env(key string) (string, bool) {
	joined, underscored := strings.ReplaceAll(key, "-", ""), strings.ReplaceAll(key, ".", "_")
	for _, name := range []string{
		key, envName(key), envName(joined), envName(unindexed(key)), envName(unindexed(joined)),
		underscored, strings.ReplaceAll(key, "-", "_"), strings.ReplaceAll(underscored, "-", "_"),
	} {
		if value, ok := os.LookupEnv(name); ok {
			return value, true
		}
	}
	return "", false
}

// unindexed turns jobs[0].rate into jobs.0.rate.
func unindexed(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "[", "."), "]", "")
}

func envName(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, key)
}
