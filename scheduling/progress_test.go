package scheduling

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The allocator's next size is 288 bytes, which every task that has run would pay.
func TestProgressFitsFourCacheLines(t *testing.T) {
	assert.LessOrEqual(t, int(reflect.TypeFor[progress]().Size()), 256)
}
