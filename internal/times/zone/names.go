package zone

import (
	"slices"
	"strings"
)

// wellFormed reports whether a lower-case name has the shape of an IANA name.
// The database is a directory, where europe//berlin would open a file too.
func wellFormed(lower string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	return !slices.ContainsFunc(strings.Split(lower, "/"), func(part string) bool {
		return strings.IndexAny(part, letters) != 0 || strings.Trim(part, letters+"0123456789_+-") != ""
	})
}

// irregular lists the words of IANA names that are not a capital and then small letters.
const irregular = "au es of " +
	"BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo " +
	"ACT CET CHAT CST6CDT EET EST EST5EDT GB GMT GMT0 HST IN LHI MET MST MST7MDT NSW NZ " +
	"PRC PST8PDT ROC ROK SU UCT US UTC WET"

// capitalise gives a lower-case name the letter case that it has in the
// database. The time package can neither ignore case nor list its zones.
func capitalise(lower string) string {
	name := []byte(lower)
	start := 0
	for end := range len(lower) + 1 {
		if end < len(lower) && !strings.ContainsRune("/_+-", rune(lower[end])) {
			continue
		}
		if word := lower[start:end]; word != "" {
			copy(name[start:], capitaliseWord(word))
		}
		start = end + 1
	}
	return string(name)
}

func capitaliseWord(word string) string {
	for spelling := range strings.FieldsSeq(irregular) {
		if strings.EqualFold(spelling, word) {
			return spelling
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// abbreviated returns the zones that a common abbreviation may mean, or "".
// EST, MST, HST, CET, EET, MET and WET are absent because they are IANA names.
func abbreviated(lower string) string {
	switch lower {
	case "pst", "pdt", "pt":
		return "America/Los_Angeles or Asia/Manila"
	case "mdt", "mt":
		return "America/Denver"
	case "cst", "cdt", "ct":
		return "America/Chicago, Asia/Shanghai or America/Havana"
	case "edt", "et":
		return "America/New_York"
	case "ast", "adt":
		return "America/Halifax, America/Anchorage or Asia/Riyadh"
	case "brt", "bet":
		return "America/Sao_Paulo"
	case "bst":
		return "Europe/London or Asia/Dhaka"
	case "cest", "ect": //nolint:misspell // Java's name for Paris
		return "Europe/Berlin or Europe/Paris"
	case "eest":
		return "Europe/Athens"
	case "msk":
		return "Europe/Moscow"
	case "ist":
		return "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin"
	case "ctt":
		return "Asia/Shanghai"
	case "sgt":
		return "Asia/Singapore"
	case "jst":
		return "Asia/Tokyo"
	case "kst":
		return "Asia/Seoul"
	case "aest", "aedt", "aet":
		return "Australia/Sydney or Australia/Brisbane"
	case "nzst", "nzdt":
		return "Pacific/Auckland"
	}
	return ""
}
