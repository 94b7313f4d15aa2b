// Package admin serves a web page and a JSON API to watch and control the tasks
// of a registrar. The command "springtime ctl" is a client of that API.
//
// The handler needs no knowledge of where it is mounted. The page is its answer
// at any path, and the API is chosen by the query:
//
//	GET  ?api=tasks            a filtered page of tasks and orphans, and what is wrong
//	GET  ?api=task&name=…      one task, with its history and its runs in flight
//	GET  ?api=preview&name=…   what a new schedule would mean
//	GET  ?api=resume&name=…    what a resume would drop
//	GET  ?api=occurrence&name=… its shards and followers at one time
//	GET  ?api=history&name=…   its records, by range, outcome and key
//	GET  ?api=month&name=…     how each day of a month went
//	GET  ?api=backfill&name=…  what a backfill would run
//	GET  ?api=instances&name=… a page of a method's instances
//	GET  ?api=instance&name=…  one of them, by key
//	GET  ?api=count&name=…     how many a control of many would reach
//	GET  ?api=health           the registrar's Health, as 200 or 503
//	POST ?api=control          {"verb": "pause", "task": "Reports.Nightly"}
//	GET  …/scheduledtasks      the shape of Spring Boot Actuator's endpoint
//
// Controls are refused unless [WithAuthorizer] allows them, and always when a
// browser sends them from another origin. Names, schedules and states go to whoever
// reaches the handler. Error texts, stacks, keys and the reasons of pauses are withheld
// without [WithReadAuthorizer], and the data of instances also needs [WithInstanceData].
package admin
