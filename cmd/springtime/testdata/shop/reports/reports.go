package reports

import (
	"example.com/app/shop/base"
	"github.com/springtime/springtime/registrar"
	"github.com/springtime/springtime/scheduling"
)

type Reports struct {
	base.Poller
	_ scheduling.Scheduled `method:"Build" cron:"${reports.cron:0 30 2 * * *}" zone:"europe/berlin"`
	_ scheduling.Scheduled `method:"Build" fixedRate:"${reports.rate}"`
	_ scheduling.Scheduled `method:"Build" cron:"-" name:"old\treport"`
}

func New() *Reports { return &Reports{} }

func (*Reports) Build() {}

func (*Reports) Poll() {}

func (*Reports) ScheduledTasks() []registrar.Task { return nil }
