package sqlstore

import (
	"context"
	"errors"
)

// migrate is called for a database of format 1.
func (*sqlStore) migrate(context.Context) error {
	return errors.New("the tables have format 1, which this build cannot migrate")
}
