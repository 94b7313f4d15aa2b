package main

import "github.com/springtime/springtime/scheduling"

type Reports struct {
	_ scheduling.Scheduled `method:"Nightly" corn:"@daily"`                                // want `did you mean "cron"`
	_ scheduling.Scheduled `method:"nightly" fixedRateString:"5s"`                         // want `did you mean "Nightly"` `did you mean "fixedRate"`
	_ scheduling.Scheduled `name:"misfire:" method:"Nightly" cron:"@daily" misfire:"onse"` // want `unknown value`
	_ scheduling.Scheduled `method:"Nightly" cron:"@daily" overlap:"${o:alow}"`            // want `unknown value`
	_ scheduling.Scheduled "name:\"é\u00e9\" method:\"Nightlyy\" cron:\"@daily\""          // want `did you mean "Nightly"`
	_ scheduling.Scheduled `method:"Nightly" cron:"@daily" overlap:"al${o:ow}"`            // want `unknown value`
	_ scheduling.Scheduled `method:"Nightly" cron:"@daily" crom:"@hourly"`                 // want `did you mean "cron"`
}

func (*Reports) Nightly() {}

// The tag is right for one of the types that share it, so it has no fix.
type shared struct {
	_ scheduling.Scheduled `method:"Work" cron:"@daily"` // want `^second.Work: .*did you mean "Works"`
}

type first struct{ shared }
type second struct{ shared }

func (*first) Work()   {}
func (*second) Works() {}

func main() {}
