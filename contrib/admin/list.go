package admin

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/registrar"
)

const maxErrors = 5

type listJSON struct {
	Now      stamp      `json:"now"`
	ReadOnly bool       `json:"readOnly"`
	Pools    []poolJSON `json:"pools"`
	Total    int        `json:"total"`
	// Counts and Errors are of the tasks that match q, in whatever state.
	Counts  map[string]int `json:"counts"`
	Errors  []failureJSON  `json:"errors"`
	Matched int            `json:"matched"`
	Page    int            `json:"page"`
	Pages   int            `json:"pages"`
	Tasks   []taskJSON     `json:"tasks"`
}

type poolJSON struct {
	Scheduler string `json:"scheduler"`
	Size      int    `json:"size"`
	Active    int    `json:"active"`
}

type failureJSON struct {
	Task string `json:"task"`
	recordJSON
}

func (h *handler) serveTasks(w http.ResponseWriter, r *http.Request, query url.Values) error {
	f, err := readFilter(query)
	if err != nil {
		return err
	}
	tasks, now := h.registrar.Tasks(), time.Now()
	list := listJSON{
		Now: stamp(now), ReadOnly: h.allow == nil, Pools: h.pools(), Total: len(tasks),
		Counts: map[string]int{stateAll: 0}, Tasks: []taskJSON{},
	}
	var matched, failed []*registrar.ScheduledTask
	for i := range tasks {
		task := &tasks[i]
		if !f.matchesName(task.Name) {
			continue
		}
		list.Counts[stateAll]++
		list.Counts[string(task.Status.State)]++
		if failing(&task.Status) {
			list.Counts[stateFailing]++
			failed = append(failed, task)
		}
		if f.matchesState(&task.Status) {
			matched = append(matched, task)
		}
	}
	f.order(matched)
	list.Errors, list.Matched = latestErrors(failed), len(matched)
	list.Pages = max(1, (len(matched)+f.size-1)/f.size)
	list.Page = min(f.page, list.Pages) // the list may have shrunk under a live page

	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	for _, task := range matched[(list.Page-1)*f.size : min(list.Page*f.size, len(matched))] {
		row := h.rowOf(*task)
		if f.window > 0 {
			h.addHistory(ctx, &row, false)
			addComing(&row, *task, now, f.window)
		}
		list.Tasks = append(list.Tasks, row)
	}
	return writeJSON(w, http.StatusOK, list)
}

func latestErrors(failed []*registrar.ScheduledTask) []failureJSON {
	slices.SortFunc(failed, func(a, b *registrar.ScheduledTask) int {
		return cmp.Or(b.Status.Last.Start.Compare(a.Status.Last.Start), strings.Compare(a.Name, b.Name))
	})
	latest := []failureJSON{}
	for _, task := range failed[:min(len(failed), maxErrors)] {
		latest = append(latest, failureJSON{task.Name, recordOf(task.Status.Last, false)})
	}
	return latest
}

func (h *handler) pools() []poolJSON {
	type pool interface {
		PoolSize() int
		ActiveCount() int
	}
	pools, schedulers := []poolJSON{}, h.registrar.Schedulers()
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if p, ok := schedulers[name].(pool); ok {
			pools = append(pools, poolJSON{name, p.PoolSize(), p.ActiveCount()})
		}
	}
	return pools
}

func (h *handler) serveTask(w http.ResponseWriter, r *http.Request, query url.Values) error {
	task, err := h.find(query.Get("name"))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	row := h.rowOf(task)
	row.Last = recordOf(task.Status.Last, true)
	h.addHistory(ctx, &row, true)
	return writeJSON(w, http.StatusOK, row)
}
