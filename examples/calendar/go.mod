module github.com/springtime/springtime/examples/calendar

go 1.25.0

require (
	github.com/rickar/cal/v2 v2.1.33
	github.com/springtime/springtime v0.0.0
	github.com/stretchr/testify v1.12.1
	go.uber.org/dig v1.17.0
)

require (
	github.com/robfig/cron/v3 v3.0.1 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/springtime/springtime => ../..
