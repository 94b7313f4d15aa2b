package main

import (
	"crypto/subtle"
	"log/slog"
	"net/http"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/registrar"
)

// adminPage serves the page to whoever logs in with the password. Without one, nobody can.
func adminPage(tasks *registrar.ScheduledTaskRegistrar, password string) http.Handler {
	page := admin.NewHandler(tasks,
		admin.WithReadAuthorizer(func(*http.Request) bool { return true }), // The login below comes first.
		admin.WithAuthorizer(func(r *http.Request, action admin.Action) bool {
			user, _, _ := r.BasicAuth()
			slog.InfoContext(r.Context(), "control", "user", user, "verb", action.Verb, "task", action.Task, "key", action.Key)
			return true
		}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, _ := r.BasicAuth()
		if password == "" || subtle.ConstantTimeCompare([]byte(given), []byte(password)) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="tasks"`)
			http.Error(w, "log in with the service's ADMIN_PASSWORD", http.StatusUnauthorized)
			return
		}
		page.ServeHTTP(w, r)
	})
}
