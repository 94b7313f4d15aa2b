module github.com/springtime/springtime/bench

go 1.26

require (
	github.com/go-co-op/gocron/v2 v2.23.2
	github.com/netresearch/go-cron v0.19.0
	github.com/robfig/cron/v3 v3.0.1
	github.com/springtime/springtime v0.0.0
	github.com/teambition/rrule-go v1.8.2
	go.uber.org/dig v1.17.0
)

require (
	github.com/google/uuid v1.6.0 // indirect
	github.com/jonboulle/clockwork v0.5.0 // indirect
)

replace github.com/springtime/springtime => ../
