package main

import (
	"context"
	"fmt"

	"example.com/app/shop/reports"
	"example.com/app/shop/wiring"
	"github.com/springtime/springtime/postprocessor"
)

func main() {
	pp := postprocessor.New(wiring.Container())
	postprocessor.Include[*reports.Reports](pp)
	if err := pp.Validate(context.Background()); err != nil {
		panic(err)
	}
	for _, task := range pp.Registrar().Tasks() {
		fmt.Println(task.Name)
	}
}
