package chain

import "fmt"

// DefaultScheduler is the name by which a task asks for the default scheduler outright.
const DefaultScheduler = "default"

// InMemory is the mistake of a method of instances that names no scheduler, and so would be on
// the pool, in a program that has a cluster scheduler of that name.
func InMemory(cluster string) error {
	return fmt.Errorf("it names no scheduler, so its instances would be kept in memory and lost at a restart; "+
		"add scheduler:%q to store them, or scheduler:%q if memory is meant", cluster, DefaultScheduler)
}
