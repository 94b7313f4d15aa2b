package link

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/internal/plan"
)

func TestASlowAnswerDoesNotUndoAStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Clock
		began := time.Now()
		c.observe(began, began, began)
		time.Sleep(time.Second)
		now := time.Now()
		assert.Equal(t, time.Hour, c.observe(now.Add(time.Hour), now, now))
		assert.Zero(t, c.observe(began, began, now))
		assert.Equal(t, plan.TimeOf(now.Add(time.Hour)), c.Now())
	})
}
