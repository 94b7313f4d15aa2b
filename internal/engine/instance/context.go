package instance

import (
	"context"
	"encoding/json"
	"fmt"
)

type dataKey struct{}

// WithData gives a run its instance's data.
func WithData(ctx context.Context, data string) context.Context {
	return context.WithValue(ctx, dataKey{}, data)
}

// DataFrom gives the data of the run that ctx belongs to.
func DataFrom(ctx context.Context) string {
	data, _ := ctx.Value(dataKey{}).(string)
	return data
}

// Decode reads data into the value that target points to.
func Decode(data string, target any) error {
	GrowStack()
	if err := json.Unmarshal([]byte(data), target); err != nil {
		return fmt.Errorf("its data cannot be decoded into a %s; put it again, or delete it: %w", fmt.Sprintf("%T", target)[1:], err)
	}
	return nil
}
