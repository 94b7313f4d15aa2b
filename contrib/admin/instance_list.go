package admin

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/scheduling"
)

// maxCounted bounds a count of instances that has to read them. It is the largest page of the library.
const maxCounted = 1000

func readInstanceQuery(p *parameters) scheduling.InstanceQuery {
	return scheduling.InstanceQuery{
		Prefix: p.Get("prefix"), After: p.Get("after"), Failed: p.choice("state", stateAll, string(scheduling.StateFailed)) != stateAll,
	}
}

func (h *handler) serveInstances(w http.ResponseWriter, r *http.Request, query url.Values) error {
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	p := parameters{Values: query}
	q, size, search := readInstanceQuery(&p), p.number("size", defaultPageSize, api.MaxPage), query.Get("q")
	q.Limit = size + 1
	m, err := h.readableMethod(ctx, query.Get("name"), q.Prefix, q.After, search)
	err = p.failure(err)
	if err == nil && search != "" {
		q.Prefix, err = m.spell(ctx, search)
	}
	if err != nil {
		return err
	}
	page, err := m.all.List(ctx, q)
	if err != nil {
		return err
	}

	answer := api.InstanceList{Now: api.At(time.Now()), Prefix: q.Prefix, Instances: []api.Instance{}, More: len(page) > size}
	for _, one := range page[:min(len(page), size)] {
		answer.Instances, answer.Last = append(answer.Instances, h.instanceOf(m, one)), one.Key
	}
	if q.Failed {
		answer.Errors = groupErrors(answer.Instances)
	}
	if wanted := query.Get("error"); wanted != "" {
		answer.Instances = slices.DeleteFunc(answer.Instances, func(in api.Instance) bool { return errorPattern(in) != wanted })
	}
	if q.Prefix != "" && search != "" && !q.Failed && q.After == "" && (len(page) == 0 || page[0].Key != q.Prefix) {
		answer.Gone, err = h.findGone(ctx, m, q.Prefix)
		if err != nil {
			return err
		}
	}
	return writeJSON(w, http.StatusOK, answer)
}

// findGone looks in the history for a key as someone typed it. A history has no order of keys to
// search in, so it tries the usual spellings.
func (h *handler) findGone(ctx context.Context, m method, typed string) (*api.Instance, error) {
	var tried []string
	for _, key := range []string{typed, strings.ToLower(typed), strings.ToUpper(typed)} {
		if slices.Contains(tried, key) || len(key) > maxKey {
			continue
		}
		tried = append(tried, key)
		gone, err := h.goneInstance(ctx, m, key)
		if err != nil || len(gone.History) > 0 {
			gone.History = nil
			return &gone, err
		}
	}
	return nil, nil
}

func (h *handler) serveCount(w http.ResponseWriter, r *http.Request, query url.Values) error {
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	p := parameters{Values: query}
	q := readInstanceQuery(&p)
	m, err := h.findMethod(ctx, query.Get("name"), q.Prefix, q.After)
	if q.Prefix+q.After != "" {
		err = cmp.Or(h.checkKeys(), err)
	}
	err = p.failure(err)
	if err != nil {
		return err
	}
	answer, err := m.count(ctx, q)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
}

// count says how many instances a control of many would reach.
func (m method) count(ctx context.Context, q scheduling.InstanceQuery) (api.Count, error) {
	if q == (scheduling.InstanceQuery{Failed: true}) {
		counts, err := m.all.Counts(ctx)
		return api.Count{Count: counts.Failed, More: counts.Failed == scheduling.MaxCount}, err
	}
	q.Limit = maxCounted
	page, err := m.all.List(ctx, q)
	return api.Count{Count: len(page), More: len(page) == maxCounted}, err
}
