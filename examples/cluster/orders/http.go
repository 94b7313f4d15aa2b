package main

import (
	"fmt"
	"log"
	"net/http"
	"regexp"
)

var validID = regexp.MustCompile(`^[\w-]{1,64}$`)

// An answer is a status, and a line of text.
type answer struct {
	status int
	text   string
}

// handle checks the id in the path, and keeps the text of an error from the client.
func handle(serve func(r *http.Request, id string) (answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a, err := answer{http.StatusBadRequest, "an id is up to 64 letters, digits and dashes"}, error(nil)
		if id := r.PathValue("id"); validID.MatchString(id) {
			a, err = serve(r, id)
		}
		if err != nil {
			log.Print(err)
			a = answer{http.StatusInternalServerError, "that failed; try again"}
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(a.status)
		fmt.Fprintln(w, a.text)
	}
}
