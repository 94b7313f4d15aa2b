package storetest_test

import (
	"testing"

	"github.com/springtime/springtime/cluster"
	"github.com/springtime/springtime/cluster/storetest"
)

func ExampleRun() {
	var t *testing.T                          // your test's
	var connect func() (cluster.Store, error) // to your database

	storetest.Run(t, func(t *testing.T) cluster.Store {
		store, err := connect()
		if err != nil {
			t.Fatal(err)
		}
		return store
	})
}
