package registrar_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/springtime/springtime/registrar"
)

func ExampleScheduledTaskRegistrar_Health() {
	tasks, mux := registrar.New(), http.NewServeMux()

	mux.HandleFunc("GET /livez", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := tasks.Health(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest("GET", "/readyz", nil))
	fmt.Print(answer.Code, " ", answer.Body)
	// Output: 503 registrar: it has not been started
}
