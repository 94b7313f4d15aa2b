package cluster

import "runtime"

// growStack gives the goroutine a stack that is large enough to decode JSON on. Each doubling has to
// adjust every frame, so one near the start costs far less than several deep in a call.
//
//go:noinline
func growStack() {
	var room [4 << 10]byte
	runtime.KeepAlive(&room)
}
