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
		return []string{key, EnvName(key), underscored}
	}
	joined := strings.ReplaceAll(key, "-", "")
	names := []string{key, EnvName(key), EnvName(joined)}
	if strings.ContainsAny(key, "[]") {
		names = append(names, EnvName(unindexed(key)), EnvName(unindexed(joined)))
	}
	return append(names, underscored, strings.ReplaceAll(key, "-", "_"), strings.ReplaceAll(underscored, "-", "_"))
}

// unindexed turns jobs[0].rate into jobs.0.rate.
func unindexed(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "[", "."), "]", "")
}

// EnvName gives the usual name of a property in the environment.
func EnvName(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, key)
}
