package registrar_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/springtime/springtime/registrar"
)

func ExampleScheduledTaskRegistrar_Health() {
	tasks, mux := registrar.New(), http.NewServeMux()

	mux.HandleFunc("GET /livez", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := tasks.Health(r.Context()); err != nil {
			slog.Warn("not ready", "error", err) // The text may name the store's host and user.
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest("GET", "/readyz", nil))
	fmt.Print(answer.Code, " ", answer.Body)
	// Output: 503 not ready
}
