package main

import (
	"example.com/app/renamed/jobs"
	"github.com/springtime/springtime/postprocessor"
)

func main() { postprocessor.New(nil).Register(&jobs.Reports{}) }
