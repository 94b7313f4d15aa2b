package admin

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/springtime/springtime/internal/engine/instance"
)

// maxSeeks bounds the reads of one search. Each rules out all spellings before the key that it finds,
// so two or three are usual.
const maxSeeks = 20

// spell gives a prefix as some key has it, for one that was typed with blanks around it or in another
// letter case. If no key has it, it gives the typed text without the blanks.
func (m method) spell(ctx context.Context, typed string) (string, error) {
	set, err := instance.BindingOf(m.all).Set(ctx)
	if err != nil {
		return "", err
	}
	seek := func(from string) (key string, _ error) {
		views, err := set.ListInstances(ctx, instance.Query{From: from, Limit: 1})
		if len(views) == 0 {
			return "", err
		}
		return views[0].Key, nil
	}
	trimmed := strings.TrimSpace(typed)
	for _, exact := range slices.Compact([]string{typed, trimmed}) {
		if key, err := seek(exact); err != nil || strings.HasPrefix(key, exact) {
			return exact, err
		}
	}

	word := spellingsOf(trimmed)
	from, more := word.after("")
	for seeks := 0; more && seeks < maxSeeks; seeks++ {
		key, err := seek(from)
		if key == "" {
			return trimmed, err
		}
		if letters := []rune(key); word.matched(letters) == len(word) {
			return string(letters[:len(word)]), nil
		}
		from, more = word.after(key)
	}
	return trimmed, nil
}

// spellings has, for each letter of a word, its forms in rising order.
type spellings [][]rune

func spellingsOf(word string) (s spellings) {
	for _, letter := range word {
		forms := []rune{letter}
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			forms = append(forms, other)
		}
		slices.Sort(forms)
		s = append(s, forms)
	}
	return s
}

// matched counts the letters at the start of a key that spell the word.
func (s spellings) matched(key []rune) (n int) {
	for n < len(s) && n < len(key) && slices.Contains(s[n], key[n]) {
		n++
	}
	return n
}

// after gives the first spelling that sorts later than a key which does not begin with one.
func (s spellings) after(key string) (spelling string, found bool) {
	letters := []rune(key)
	for place := min(s.matched(letters), len(s)-1); place >= 0; place-- {
		i := slices.IndexFunc(s[place], func(form rune) bool { return place == len(letters) || form > letters[place] })
		if i < 0 {
			continue
		}
		next := append(slices.Clone(letters[:place]), s[place][i])
		for _, forms := range s[place+1:] {
			next = append(next, forms[0])
		}
		return string(next), true
	}
	return "", false
}
