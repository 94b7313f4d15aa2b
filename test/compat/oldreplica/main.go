// Command oldreplica is a replica for tests to build against the last release, and to start with
// [released.Start]. It has a task that runs every second and, except on River, a method of instances.
//
//	oldreplica ENGINE URL NAMESPACE
//
// It prints each [released.Event] as a line of JSON. Each line of its input is the key of an
// instance to put, due at once. It shuts down when its input ends, and panics if it cannot start.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/compat/released"
	"github.com/springtime/springtime/trigger"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: oldreplica ENGINE URL NAMESPACE")
	}
	ctx, engine, namespace := context.Background(), compat.Engine(os.Args[1]), os.Args[3]
	r := compat.Connect(engine, os.Args[2]).NewReplica(ctx, compat.Config{Name: "released", Namespace: namespace, Workers: 4, Grace: time.Minute})
	defer r.Stop()
	compat.Check(r.Add(compat.TaskNamed(compat.EverySecond).With(tellOfRun)))
	if engine != compat.River {
		compat.Check(r.Add(compat.TaskNamed(compat.Orders).With(tellOfRun)))
	}
	compat.Check(r.Start(ctx))
	r.Work()

	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		key := input.Text()
		orders, _ := r.Instances(compat.Orders)
		data := compat.Must(json.Marshal(compat.OrderFor(namespace, key)))
		event := released.Event{Kind: released.Accepted, Name: compat.Orders, Key: key}
		if err := orders.Put(ctx, key, compat.Must(trigger.After(0)), data); err != nil {
			event.Kind, event.Error = released.Refused, err.Error()
		}
		tell(event)
	}
}

func tellOfRun(ctx context.Context, _ compat.Order) error {
	run, _ := scheduling.RunFrom(ctx)
	tell(released.Event{Kind: released.Ran, Name: run.Name, Key: run.Key, Scheduled: run.Scheduled})
	return nil
}

// tell makes one write, so that the lines of concurrent runs do not mix.
func tell(e released.Event) {
	e.At = time.Now()
	compat.Check(json.NewEncoder(os.Stdout).Encode(e))
}
