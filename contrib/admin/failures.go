package admin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
)

var (
	// particulars finds what differs from one failure of a kind to the next: quoted texts, and words with a digit or an @.
	particulars = regexp.MustCompile(`"[^"]*"|[\pL\d_.+-]*[\d@][\pL\d_.+@-]*`)
	// statusCode is kept, since 404 and 503 are different failures.
	statusCode = regexp.MustCompile(`^[45]\d\d$`)
)

// errorPattern gives the error of a failed instance without its particulars.
func errorPattern(in api.Instance) string {
	line, _, _ := strings.Cut(cmp.Or(in.Error, in.Last.Error), "\n")
	if line == "" {
		return "it never ran"
	}
	// A key of a letter or two would be found inside ordinary words.
	if len(in.Key) > 3 {
		line = strings.ReplaceAll(line, in.Key, "…")
	}
	return clip(particulars.ReplaceAllStringFunc(line, func(word string) string {
		if statusCode.MatchString(word) {
			return word
		}
		return "…"
	}), 200)
}

func groupErrors(failed []api.Instance) (groups []api.ErrorGroup) {
	counts := map[string]int{}
	for _, in := range failed {
		counts[errorPattern(in)]++
	}
	for pattern, count := range counts {
		groups = append(groups, api.ErrorGroup{Error: pattern, Count: count})
	}
	slices.SortFunc(groups, func(a, b api.ErrorGroup) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Error, b.Error)) })
	return groups
}
