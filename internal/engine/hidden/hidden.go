// Package hidden lets this module's packages reach a part of a public type that users neither see nor need.
package hidden

// A Field is embedded in a public type, under an unexported name. It has no exported method, which that type would gain.
type Field[T any] struct{ value T }

func (f *Field[T]) field() *T { return &f.value }

// A Holder is a pointer to a type that embeds a Field.
type Holder[T any] interface{ field() *T }

// Of gives the value of a holder's Field.
func Of[T any](h Holder[T]) *T { return h.field() }

// Native is embedded by the pool and the cluster. They honour all that a task can ask for, or refuse it by name.
type Native struct{}

func (Native) native() {}

// IsNative reports a scheduler that embeds [Native], as does a user's that embeds the pool.
func IsNative(scheduler any) bool {
	_, ok := scheduler.(interface{ native() })
	return ok
}
