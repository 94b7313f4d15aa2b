package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/springtime/springtime/contrib/admin"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 2 * * *"`
}

func (*Reports) Nightly() {}

func Example() {
	pp := postprocessor.New(nil)
	if err := pp.Register(&Reports{}); err != nil {
		log.Fatal(err)
	}
	if err := pp.Validate(context.Background()); err != nil {
		log.Fatal(err)
	}

	mux := http.NewServeMux()
	mux.Handle("/admin/tasks/", admin.NewHandler(pp.Registrar()))

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest("GET", "/admin/tasks/scheduledtasks", nil))
	fmt.Print(answer.Body)
	// Output:
	// {"cron":[{"runnable":{"target":"Reports.Nightly"},"expression":"0 30 2 * * *"}],"fixedDelay":[],"fixedRate":[],"custom":[]}
}

func ExampleWithAuthorizer() {
	pp := postprocessor.New(nil)
	if err := pp.Register(&Reports{}); err != nil {
		log.Fatal(err)
	}
	if err := pp.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = pp.Destroy(context.Background()) }()

	// A real application has this from its authentication.
	roleOf := func(*http.Request) string { return "operator" }

	handler := admin.NewHandler(pp.Registrar(), admin.WithAuthorizer(func(r *http.Request, a admin.Action) bool {
		return roleOf(r) == "operator" && (a.Verb == admin.VerbPause || a.Verb == admin.VerbResume)
	}))

	for _, verb := range []string{"pause", "cancel"} {
		body := strings.NewReader(`{"verb": "` + verb + `", "task": "Reports.Nightly"}`)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest("POST", "/?api=control", body))
		fmt.Println(verb, answer.Code)
	}
	// Output:
	// pause 204
	// cancel 403
}

func ExampleWithReadAuthorizer() {
	pp := postprocessor.New(nil)
	// A real application has this from its authentication.
	roleOf := func(r *http.Request) string { return r.Header.Get("Role") }

	handler := admin.NewHandler(pp.Registrar(), admin.WithReadAuthorizer(func(r *http.Request) bool { return roleOf(r) != "" }))

	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest("GET", "/?api=tasks", nil))
	fmt.Print(answer.Code, " ", answer.Body)
	// Output: 403 {"error":"you are not allowed to read the tasks"}
}

func ExampleWithInstanceData() {
	var expiry scheduling.Instances[string]
	ctx, pp := context.Background(), postprocessor.New(nil)
	expire := registrar.InstancesTask[string]{Name: "Orders.Expire", Instances: &expiry, Run: func(context.Context, string) error { return nil }}
	later, _ := trigger.After(time.Hour)
	if err := errors.Join(pp.Registrar().Add(expire), pp.Start(ctx), expiry.Put(ctx, "42", later, "two lamps")); err != nil {
		log.Fatal(err)
	}
	defer func() { _ = pp.Destroy(ctx) }()

	// A real application has this from its authentication.
	roleOf := func(*http.Request) string { return "operator" }

	readers := admin.WithReadAuthorizer(func(r *http.Request) bool { return roleOf(r) != "" })
	handler := admin.NewHandler(pp.Registrar(), readers, admin.WithInstanceData(func(r *http.Request, task string) bool {
		return roleOf(r) == "operator" && task == "Orders.Expire"
	}))

	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest("GET", "/?api=instance&name=Orders.Expire&key=42", nil))
	var instance struct{ Data string }
	fmt.Println(json.Unmarshal(answer.Body.Bytes(), &instance), instance.Data)
	// Output: <nil> "two lamps"
}
