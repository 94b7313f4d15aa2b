package storetest_test

import (
	"testing"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/cluster/storetest"
)

func ExampleRun() {
	var t *testing.T                        // your test's
	var connect func() (store.Store, error) // to your database

	storetest.Run(t, func(t *testing.T) store.Store {
		replica, err := connect()
		if err != nil {
			t.Fatal(err)
		}
		return replica
	})
}
