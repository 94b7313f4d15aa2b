// Command parse prints what zone.Parse makes of each argument.
package main

import (
	"fmt"
	"os"

	"github.com/springtime/springtime/internal/times/zone"
)

func main() {
	for _, name := range os.Args[1:] {
		if loc, err := zone.Parse(name); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(loc)
		}
	}
}
