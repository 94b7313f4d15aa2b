// A task that is added in code may have any name.
package main

import (
	"os"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Ledger struct {
	_ scheduling.Scheduled `method:"Do" after:"accrue"`
}

func (*Ledger) Do() {}

func main() {
	pp := postprocessor.New(nil)
	pp.Register(&Ledger{})
	pp.Registrar().AddCronTask(os.Args[1], nil, "@daily")
}
