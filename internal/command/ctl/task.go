package ctl

import (
	"context"
	"net/url"
	"strconv"

	"github.com/springtime/springtime/internal/command/api"
)

func (c *client) task(ctx context.Context, name string) (api.TaskDetail, error) {
	return get[api.TaskDetail](ctx, c, "task", url.Values{"name": {name}})
}

// tasks joins the API's pages into one.
func (c *client) tasks(ctx context.Context) (all api.TaskList, err error) {
	for page := 1; page == 1 || page <= all.Pages; page++ {
		some, err := get[api.TaskList](ctx, c, "tasks", url.Values{"size": {strconv.Itoa(api.MaxPage)}, "page": {strconv.Itoa(page)}})
		if err == nil && some.Pages == 0 {
			err = c.notTheHandler("its answer is no list of tasks")
		}
		if err != nil {
			return api.TaskList{}, err
		}
		some.Tasks = append(all.Tasks, some.Tasks...)
		all = some
	}
	return all, nil
}

// progress reads what a control is of. An instance is given as a task that has only its status.
func (c *client) progress(ctx context.Context, of api.Command) (api.Task, error) {
	if of.Key == nil {
		t, err := c.task(ctx, of.Task)
		return t.Task, err
	}
	in, err := get[api.InstanceDetail](ctx, c, "instance", queryFor(of))
	return api.Task{Status: in.Status}, err
}

// queryFor names what a control is of, for a read.
func queryFor(of api.Command) url.Values {
	query := url.Values{"name": {of.Task}}
	if of.Key != nil {
		query.Set("key", *of.Key)
	}
	return query
}

// subjectOf says what a control is of.
func subjectOf(c api.Command) string {
	if c.Key != nil {
		return "instance " + *c.Key + " of " + c.Task
	}
	return c.Task
}

// unhealthy makes the error for an answer that may not be true.
func unhealthy(why string) error {
	if why == "" {
		return nil
	}
	return exitf(exitUnreachable, "the scheduler is not healthy, so this may be stale: %s", why)
}
