// Package paging lets the admin API tell a caller's wrong page from a failure of the store.
package paging

import "fmt"

// An Error is the name of a page that no search of the history gave.
type Error string

func (e Error) Error() string {
	return fmt.Sprintf("history: page %.40q is not one that a search gave; pass the Next of the page before, or nothing", string(e))
}
