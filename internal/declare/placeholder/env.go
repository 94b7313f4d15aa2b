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
	for _, name := range envNames(key) {
		if value, ok := os.LookupEnv(name); ok {
			return value, true
		}
	}
	return "", false
}

// envNames lists them, the preferred first. Start asks for some thirty keys of every task, and most
// have neither a dash nor an index, and so have few.
func envNames(key string) []string {
	underscored := strings.ReplaceAll(key, ".", "_")
	if !strings.ContainsAny(key, "-[]") {
		return []string{key, envName(key), underscored}
	}
	joined := strings.ReplaceAll(key, "-", "")
	names := []string{key, envName(key), envName(joined)}
	if strings.ContainsAny(key, "[]") {
		names = append(names, envName(unindexed(key)), envName(unindexed(joined)))
	}
	return append(names, underscored, strings.ReplaceAll(key, "-", "_"), strings.ReplaceAll(underscored, "-", "_"))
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
