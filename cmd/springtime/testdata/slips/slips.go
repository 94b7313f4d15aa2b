package slips

import "github.com/springtime/springtime/scheduling"

type Reports struct {
	_ scheduling.Scheduled `method:"nightly" corn:"@daily" misfir:"onse"` // first
	_ scheduling.Scheduled "method:\"Nightlyy\" fixedrate:\"5s\""         // second
	_ scheduling.Scheduled `method:"Nightly" cron:"0 30 25 * * *"`
}

func (*Reports) Nightly() {}
