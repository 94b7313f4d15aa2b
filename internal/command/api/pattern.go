package api

import (
	"regexp"
	"strings"
)

// Pattern matches whole names in any letter case. In it * stands for any text, and ? for one
// character. It is not path.Match, whose * stops at a slash.
func Pattern(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "\uFFFD"))
	return regexp.MustCompile(`(?is)^` + strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`).Replace(quoted) + `$`)
}
