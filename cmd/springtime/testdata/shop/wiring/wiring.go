package wiring

import (
	"example.com/app/shop/reports"
	"go.uber.org/dig"
)

func Container() *dig.Container {
	c := dig.New()
	c.Provide(reports.New)
	return c
}
