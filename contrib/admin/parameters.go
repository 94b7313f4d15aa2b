package admin

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// parameters reads a query, and gathers its mistakes.
type parameters struct {
	url.Values
	errs []error
}

// choice gives the allowed value that the key has, in any letter case. The first is the default.
func (p *parameters) choice(key string, allowed ...string) string {
	value := cmp.Or(fold(p.Get(key)), allowed[0])
	i := slices.IndexFunc(allowed, func(known string) bool { return strings.EqualFold(known, value) })
	if i < 0 {
		p.errs = append(p.errs, badRequest("%s %.40q is unknown; use %s", key, value, strings.Join(allowed, ", ")))
	}
	return allowed[max(i, 0)]
}

func (p *parameters) flag(key string) bool { return p.choice(key, "false", "true") == "true" }

func (p *parameters) number(key string, fallback, most int) int {
	text := cmp.Or(fold(p.Get(key)), strconv.Itoa(fallback))
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		p.errs = append(p.errs, badRequest("%s %.40q is not allowed; use a whole number from 1 to %d", key, text, most))
	}
	return n
}

// failure joins the query's mistakes to others.
func (p *parameters) failure(others ...error) error { return errors.Join(append(others, p.errs...)...) }
