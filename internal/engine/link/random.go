package link

import (
	"math/rand/v2"
	"sync"
)

// Random is a scheduler's only source of chance.
type Random struct {
	// Source is nil for that of package rand.
	Source rand.Source
	mu     sync.Mutex
}

// Uint64 gives any number.
func (r *Random) Uint64() uint64 {
	if r.Source == nil {
		return rand.Uint64()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Source.Uint64()
}

// Version gives a positive number that no other write or claim will have.
func (r *Random) Version() int64 { return 1 + int64(r.Uint64()>>2) }
