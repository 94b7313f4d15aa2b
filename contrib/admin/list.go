package admin

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

const maxErrors = 5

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
	list := api.TaskList{
		Service: h.service(store.unhealthy), Pools: h.pools(tasks), Total: len(tasks), Counts: map[string]int{stateAll: 0}, Tasks: []api.Task{},
	}
	list.Limits = h.limitsOf(tasks, store)
	now := list.Now.Time
	var matched, failed []*registrar.ScheduledTask
	var troubled []troubledTask
	for i := range tasks {
		task := &tasks[i]
		if !f.matchesName(task.Name) {
			continue
		}
		list.Counts[stateAll]++
		list.Counts[string(task.Status.State)]++
		problems := problemsOf(task, now)
		if slices.Contains(problems, api.Failing) {
			list.Counts[string(api.Failing)]++
			failed = append(failed, task)
		}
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
		store.addRunning(&row.Status, *task, false)
		if f.window > 0 {
			store.addHistory(&row.Status, *task, false)
			addComing(&row.Status, *task, now, f.window)
		}
		list.Tasks = append(list.Tasks, row)
	}
	return writeJSON(w, http.StatusOK, list)
}

func (h *handler) latestErrors(failed []*registrar.ScheduledTask) []api.TaskError {
	slices.SortFunc(failed, func(a, b *registrar.ScheduledTask) int {
		return cmp.Or(b.Status.Last.Start.Compare(a.Status.Last.Start), strings.Compare(a.Name, b.Name))
	})
	latest := []api.TaskError{}
	for _, task := range failed[:min(len(failed), maxErrors)] {
		latest = append(latest, api.TaskError{Task: task.Name, Record: h.recordOf(task.Status.Last, false)})
	}
	return latest
}

// pools gives none for a process that runs nothing, whose workers would only seem to be idle.
func (h *handler) pools(tasks []registrar.ScheduledTask) []api.Pool {
	type pool interface {
		scheduling.PoolSizer
		scheduling.ActiveCounter
	}
	pools, schedulers := []api.Pool{}, h.registrar.Schedulers()
	if slices.ContainsFunc(tasks, func(task registrar.ScheduledTask) bool { return task.Standby }) {
		return pools
	}
	for _, name := range slices.Sorted(maps.Keys(schedulers)) {
		if p, ok := schedulers[name].(pool); ok {
			pools = append(pools, api.Pool{Scheduler: name, Size: p.PoolSize(), Active: p.ActiveCount()})
		}
	}
	return pools
}
