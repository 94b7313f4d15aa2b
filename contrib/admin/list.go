package admin

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const maxErrors = 5

type listJSON struct {
	Now      stamp `json:"now"`
	ReadOnly bool  `json:"readOnly"`
	// Withheld is set while the handler has no read authoriser.
	Withheld bool       `json:"withheld,omitempty"`
	Pools    []poolJSON `json:"pools"`
	Total    int        `json:"total"`
	// Counts and Errors are of the tasks that match q, in whatever state.
	Counts  map[string]int `json:"counts"`
	Errors  []failureJSON  `json:"errors"`
	Matched int            `json:"matched"`
	Page    int            `json:"page"`
	Pages   int            `json:"pages"`
	Tasks   []taskJSON     `json:"tasks"`
	// Unhealthy is the error of the registrar's Health.
	Unhealthy string        `json:"unhealthy,omitempty"`
	Attention attentionJSON `json:"attention,omitzero"`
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
	store, cancel := h.newRunReader(r.Context())
	defer cancel()
	tasks := h.registrar.Tasks()
	// A store that is known to be out of reach would only keep the answer waiting.
	if !slices.ContainsFunc(tasks, func(task registrar.ScheduledTask) bool { return !task.Status.StaleSince.IsZero() }) {
		orphans, err := h.orphans(store.ctx)
		store.unhealthy = cmp.Or(store.unhealthy, err)
		for _, orphan := range orphans {
			tasks = append(tasks, taskOf(orphan))
		}
	}
	now := time.Now()
	list := listJSON{
		Now: stamp(now), ReadOnly: h.allow == nil, Withheld: h.withheld, Pools: h.pools(), Total: len(tasks),
		Counts: map[string]int{stateAll: 0}, Tasks: []taskJSON{}, Unhealthy: h.errorText(store.unhealthy),
	}
	var matched, failed []*registrar.ScheduledTask
	var troubled []troubledTask
	for i := range tasks {
		task := &tasks[i]
		if !f.matchesName(task.Name) {
			continue
		}
		list.Counts[stateAll]++
		list.Counts[string(task.Status.State)]++
		if failing(&task.Status) {
			list.Counts[string(problemFailing)]++
			failed = append(failed, task)
		}
		problems := problemsOf(task, now)
		if len(problems) > 0 {
			troubled = append(troubled, troubledTask{task, problems})
		}
		if f.matchesState(&task.Status, problems) {
			matched = append(matched, task)
		}
	}
	f.order(matched)
	list.Errors, list.Matched = h.latestErrors(failed), len(matched)
	list.Pages = max(1, (len(matched)+f.size-1)/f.size)
	list.Page = min(f.page, list.Pages) // the list may have shrunk under a live page

	list.Attention = h.attentionOf(troubled, store, now)
	for _, task := range matched[(list.Page-1)*f.size : min(list.Page*f.size, len(matched))] {
		row := h.rowOf(*task, now)
		store.addRunning(&row, *task)
		if f.window > 0 {
			store.addHistory(&row, *task, false)
			addComing(&row, *task, now, f.window)
		}
		list.Tasks = append(list.Tasks, row)
	}
	return writeJSON(w, http.StatusOK, list)
}

func (h *handler) latestErrors(failed []*registrar.ScheduledTask) []failureJSON {
	slices.SortFunc(failed, func(a, b *registrar.ScheduledTask) int {
		return cmp.Or(b.Status.Last.Start.Compare(a.Status.Last.Start), strings.Compare(a.Name, b.Name))
	})
	latest := []failureJSON{}
	for _, task := range failed[:min(len(failed), maxErrors)] {
		latest = append(latest, failureJSON{task.Name, h.recordOf(task.Status.Last, false)})
	}
	return latest
}

func (h *handler) pools() []poolJSON {
	type pool interface {
		scheduling.PoolSizer
		scheduling.ActiveCounter
	}
	pools, schedulers := []poolJSON{}, h.registrar.Schedulers()
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if p, ok := schedulers[name].(pool); ok {
			pools = append(pools, poolJSON{name, p.PoolSize(), p.ActiveCount()})
		}
	}
	return pools
}

// detailJSON is a task on its own, with the facts that a list gives once for all.
type detailJSON struct {
	taskJSON
	Now       stamp  `json:"now"`
	Unhealthy string `json:"unhealthy,omitempty"`
	Withheld  bool   `json:"withheld,omitempty"`
}

func (h *handler) serveTask(w http.ResponseWriter, r *http.Request, query url.Values) error {
	store, cancel := h.newRunReader(r.Context())
	defer cancel()
	task, _, err := h.findStored(store.ctx, query.Get("name"))
	if err != nil {
		return err
	}
	now := time.Now()
	row := h.rowOf(task, now)
	row.Last = h.recordOf(task.Status.Last, true)
	store.addRunning(&row, task)
	store.addHistory(&row, task, true)
	return writeJSON(w, http.StatusOK, detailJSON{row, stamp(now), h.errorText(store.unhealthy), h.withheld})
}
