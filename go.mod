module github.com/springtime/springtime

go 1.25.0

require (
	github.com/robfig/cron/v3 v3.0.1 // indirect
	github.com/stretchr/testify v1.9.0 // indirect
	go.uber.org/dig v1.17.0 // indirect
)
