module github.com/springtime/springtime

go 1.25.0

require (
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	github.com/robfig/cron/v3 v3.0.1 // indirect
	github.com/stretchr/testify v1.9.0 // indirect
	go.uber.org/dig v1.17.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
