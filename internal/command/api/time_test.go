package api_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/command/api"
)

func TestATimeOfAnyYearIsReadBack(t *testing.T) {
	for _, year := range []int{1970, 2027, 2028, 12_000} {
		written := time.Date(year, 2, 29, 14, 30, 0, 123_456_789, time.FixedZone("", 3600))
		text, err := json.Marshal(api.At(written))
		require.NoError(t, err)
		var read api.Time
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, written.UTC(), read.Time)
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`"soon"`), new(api.Time)), `"soon" is not a time`)
}
