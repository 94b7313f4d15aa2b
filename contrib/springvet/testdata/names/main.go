package main

import (
	"os"

	"example.com/app/jobs"
	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
)

type Real struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"either"`
}

type Fake struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"either"`
}

type Local struct {
	_ scheduling.Scheduled `method:"Do" cron:"@daily" name:"sync"` // want `^Local.Do: name "sync" is used twice`
}

func (*Real) Do()  {}
func (*Fake) Do()  {}
func (*Local) Do() {}

func main() {
	pp := postprocessor.New(nil)
	if len(os.Args) > 1 {
		pp.Register(&Fake{})
	} else {
		pp.Register(&Real{})
	}
	if err := pp.Register(&jobs.Push{}); err != nil {
		return
	}
	pp.Register(&jobs.Pull{}, &Local{}) // want `^Pull.Sync: name "sync" is used twice.*jobs.go:\d+ and .*jobs.go:\d+\)$`
}
