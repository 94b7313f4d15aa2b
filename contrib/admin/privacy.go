package admin

import (
	"fmt"
	"net/http"
)

// withheldText stands for a text that is withheld, so that whoever misses it learns what to do.
const withheldText = "withheld until the application gives the handler admin.WithReadAuthorizer"

// A privacy decides what an answer says of the application's own texts: errors, stacks, keys and
// reasons. They often name customers or hosts, so they go only to readers whom it has authorised.
type privacy struct{ withheld bool }

// text gives a text that may be private, or what stands for it.
func (p privacy) text(text string) string {
	if p.withheld && text != "" {
		return withheldText
	}
	return text
}

func (p privacy) errorText(err error) string {
	if err == nil {
		return ""
	}
	return p.text(clip(fmt.Sprint(err), maxErrorText)) // Sprint survives an Error method that panics.
}

// checkKeys refuses a read that would give keys, or tell whether a guessed one exists.
func (p privacy) checkKeys() error {
	if p.withheld {
		return refuse(http.StatusForbidden, "the keys of instances are %s", withheldText)
	}
	return nil
}

// failure gives the error of a read. One that has no status of its own may be a store's.
func (p privacy) failure(err error) error {
	if p.withheld && err != nil && statusOf(err) == http.StatusInternalServerError {
		return refuse(http.StatusInternalServerError, "the error is %s", withheldText)
	}
	return err
}
