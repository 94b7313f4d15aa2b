package main

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhenTheSecondTaskBegins(t *testing.T) {
	for name, c := range map[string]struct {
		workers int
		first   func(context.Context) error
		want    time.Duration
	}{
		"held by a slow task": {1, slow, 3 * time.Second},
		"on its own worker":   {2, slow, time.Second},
		"after a panic":       {1, panics, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, err := secondStart(c.workers, c.first)
				require.NoError(t, err)
				assert.Equal(t, c.want, began)
			})
		})
	}
}
