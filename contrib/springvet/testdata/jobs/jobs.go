package jobs

import "github.com/springtime/springtime/scheduling"

type Reports struct {
	_ scheduling.Scheduled `method:"Build" cron:"@daily"`
}

func NewReports() (*Reports, error) { return &Reports{}, nil }

func (*Reports) Build() {}

type Mail struct {
	_ scheduling.Scheduled `method:"Send" cron:"@daily"`
}

func NewMail() (*Mail, error) { return &Mail{}, nil }

func (*Mail) Send() {}

type Cache struct {
	_ scheduling.Scheduled `method:"Warm" cron:"@daily"`
}

func NewCache() (*Cache, error) { return &Cache{}, nil }

func (*Cache) Warm() {}

type Audit struct {
	_ scheduling.Scheduled `method:"Check" cron:"@daily"`
}

func NewAudit() (*Audit, error) { return &Audit{}, nil }

func (*Audit) Check() {}

type Push struct {
	_ scheduling.Scheduled `method:"Sync" cron:"@daily" name:"sync"`
}

func NewPush() (*Push, error) { return &Push{}, nil }

func (*Push) Sync() {}

type Pull struct {
	_ scheduling.Scheduled `method:"Sync" cron:"@daily" name:"sync"`
}

func NewPull() (*Pull, error) { return &Pull{}, nil }

func (*Pull) Sync() {}
