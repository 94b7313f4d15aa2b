// Springtime shows the mistakes in a program's schedules before it runs.
//
// Usage:
//
//	springtime vet [flags] [packages]    report what Start would refuse
//	springtime list [flags] [packages]   list the tagged tasks
//	springtime next [flags] EXPR         explain a cron expression
//	springtime ctl COMMAND [arguments]   watch and control a running service
//
// It is also a tool for go vet:
//
//	go vet -vettool=$(which springtime) ./...
//
// The exit code is 0 if all is well, 1 for a finding or a failure, and 2 for a wrong
// command line. Run "springtime help COMMAND" for a command's flags.
package main
