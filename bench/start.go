package main

import (
	"context"
	"strconv"
	"time"

	"go.uber.org/dig"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type database struct{}

type tenant struct {
	_ scheduling.Scheduled `method:"Bill" cron:"${billing.cron:0 30 2 1 1 *}" zone:"Europe/Berlin"`

	db *database
}

func (*tenant) Bill() {}

// start times Provide and Start for n tagged components. Without the option, dig's
// own Provide searches the whole graph for cycles each time.
func start(n int) figures {
	c := dig.New(dig.DeferAcyclicVerification())
	check(c.Provide(func() *database { return &database{} }))
	pp, began := postprocessor.New(c), time.Now()
	for i := range n {
		check(pp.Provide(func(db *database) *tenant { return &tenant{db: db} }, dig.Name(strconv.Itoa(i))))
	}
	check(pp.Start(context.Background()))
	return figures{"start": float64(time.Since(began)) / 1e6}
}
