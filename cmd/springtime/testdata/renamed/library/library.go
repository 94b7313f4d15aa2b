package library

import "github.com/springtime/springtime/scheduling"

type Bare struct {
	_ scheduling.Scheduled `method:"Work" cron:"@daily"`
}

// Helpful is meant to be embedded.
type Helpful struct {
	_ scheduling.Scheduled `method:"Work" cron:"@daily"`
}

func (*Helpful) Lock() {}
