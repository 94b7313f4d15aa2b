// A program with no post-processor may share wiring that provides tagged types.
package main

import (
	"example.com/app/jobs"
	"example.com/app/wiring"
	"go.uber.org/dig"
)

func main() {
	c := dig.New()
	wiring.Provide(c)
	c.Provide(jobs.NewCache) // want `^Cache: it is given`
}
