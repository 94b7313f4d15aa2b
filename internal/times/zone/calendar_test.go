package zone

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryNameOfWindowsLeadsToAZone(t *testing.T) {
	for name := range windowsNames() {
		_, err := ParseTZID(name)
		assert.NoError(t, err, name)
	}
}
