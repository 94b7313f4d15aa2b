package admin_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// failingStore is a future whose store fails with a text that names a host.
type failingStore struct{ scheduling.Controller }

func (failingStore) History(context.Context) ([]scheduling.Record, error) {
	return nil, errors.New("dial secret.internal")
}

func TestPrivateTextsAreWithheldWithoutAReadAuthorizer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mail scheduling.Instances[string]
		s := newSite(t, hourly("fails", fail(errors.New("secret error"))), hourly("paused", succeed),
			hourly("panics", func(context.Context) error { panic("secret panic") }),
			registrar.InstancesTask[string]{Name: "mail", Instances: &mail, Run: func(ctx context.Context, data string) error {
				if data == "secret slow" {
					return take(time.Hour)(ctx)
				}
				return errors.New(data)
			}})
		soon, err := trigger.After(time.Hour)
		require.NoError(t, errors.Join(err, s.PauseWithReason(t.Context(), "paused", "secret reason"),
			mail.Put(t.Context(), "secret-1", soon, "secret data"), mail.Put(t.Context(), "secret-2", soon, "secret slow")))
		pass(61 * time.Minute)
		open := s
		open.handler = admin.NewHandler(s.ScheduledTaskRegistrar, admin.WithInstanceData(func(*http.Request, string) bool { return true }))

		for _, query := range []string{
			"tasks", "tasks&window=2h", "scheduledtasks", "task&name=fails", "task&name=panics", "task&name=paused", "task&name=mail",
			"history&name=panics", "history&name=mail", "instances&name=mail", "instance&name=mail&key=secret-1", "history&name=mail&key=secret-1",
		} {
			assert.Contains(t, s.send("GET", "/?api="+query, "").Body.String(), "secret", query)
			answer := open.send("GET", "/?api="+query, "").Body.String()
			assert.NotRegexp(t, "secret|goroutine", answer, query)
			assert.Contains(t, answer, "admin.WithReadAuthorizer", query)
		}
		refused(t, open.send("GET", "/?api=instance&name=mail&key=none", ""), http.StatusForbidden, "withheld")
		assert.True(t, read[struct{ Withheld bool }](open, "api=tasks").Withheld)
		assert.Equal(t, "failed", read[row](open, "api=task&name=fails").Last.Outcome)
	})
}

func TestAStoresErrorIsWithheldToo(t *testing.T) {
	s := wrappedSite(t, func(c scheduling.Controller) scheduling.Future { return failingStore{c} }, hourly("a", succeed))
	open := s
	open.handler = admin.NewHandler(s.ScheduledTaskRegistrar)
	for _, query := range []string{"task&name=a", "history&name=a", "month&name=a"} {
		assert.Contains(t, s.send("GET", "/?api="+query, "").Body.String(), "secret", query)
		assert.NotContains(t, open.send("GET", "/?api="+query, "").Body.String(), "secret", query)
	}
}
