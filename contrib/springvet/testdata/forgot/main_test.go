package main

import (
	"example.com/app/jobs"
	"github.com/springtime/springtime/postprocessor"
)

func includedOnlyHere(pp *postprocessor.PostProcessor) { postprocessor.Include[*jobs.Cache](pp) }
