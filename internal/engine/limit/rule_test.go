package limit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/engine/limit"
)

func TestLimitsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "[]",
		" - ":                                  "[]",
		"2":                                    "[2]",
		"10/s,100/m, 500/15m,":                 "[10/s 100/m 500/15m]",
		"10 per Second":                        "[10/s]",
		"5 / MINUTE  Per\tGroup\r\n":           "[5/m per group]",
		"1/100ms, 7/PT2H, 9/d":                 "[1/100ms 7/2h 9/24h]",
		"Partner:10/s, tenant :1 per group, 3": "[partner: 10/s tenant: 1 per group 3]",
	} {
		rules, err := limit.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, fmt.Sprint(rules))
	}
}

func TestAWrongLimitNamesTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"0":                                   "would run nothing",
		"-1":                                  "no count",
		"0.5/s":                               "1/2s",
		"1,000/s":                             "a comma begins the next limit",
		"10/60":                               `"60" is no period`,
		"1 per tenant":                        `"per group" with the field in groupBy`,
		"1/2y":                                "no period",
		"1/us":                                "outside 1ms to 366d",
		"partner 10/s":                        "after any name and a colon",
		": 2":                                 "cannot name a limit",
		"a b: 2":                              "cannot name a limit",
		"2, 3":                                `"2" and "3" are the same limit`,
		"p: 10/s, p: 100/m":                   "give them different names",
		"a:1,b:1,c:1,d:1,e:1,f:1,g:1,h:1,i:1": "may have 8",
		strings.Repeat("1", 2000):             "2000 bytes long",
	} {
		_, err := limit.Parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzARuleIsReadBackFromItsText(f *testing.F) {
	f.Add("partner: 10/1.5s per group, 2")
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := limit.Parse(text)
		for _, rule := range rules {
			again, err := limit.Parse(rule.String())
			require.NoError(t, err)
			require.Equal(t, []limit.Rule{rule}, again)
		}
	})
}

func TestEveryValueHasAGroupNameThatAStoreCanKeep(t *testing.T) {
	names := map[string]bool{}
	values := []string{"", "a", "a\x00", "\x00a", strings.Repeat("𝄞", 200), strings.Repeat("𝄞", 201)}
	for _, value := range values {
		name := limit.GroupName(value)
		names[name] = true
		assert.True(t, name != "" && len(name) <= 100 && !strings.ContainsRune(name, 0), "%q", name)
	}
	assert.Len(t, names, len(values))
}
