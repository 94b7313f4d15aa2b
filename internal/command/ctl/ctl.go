// Package ctl is "springtime ctl", a client of the API of contrib/admin.
//
// A command is a row in [commands] and a setup function that declares its flags. One that
// changes tasks is built on [session.controlEach], which matches patterns, asks for
// confirmation and reports each result.
package ctl

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/command/api"
	"github.com/springtime/springtime/internal/command/cmdline"
	"github.com/springtime/springtime/internal/declare/nearest"
)

// Process is what a command uses of its process.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// An action is a command whose flags have been read.
type action func(ctx context.Context, s *session, operands []string) error

type command struct {
	name, operands, summary string
	// setup declares the command's own flags.
	setup func(*flag.FlagSet) action
}

func commands() []command {
	return []command{
		{"list", "[PATTERN...]", "list the tasks, or only those that are failing or overdue", setupList},
		{"show", "PATTERN...", "show a task or one of its instances, and the runs in flight", setupShow},
		{"occurrence", "TASK", "show the shards and the followers of one occurrence", setupOccurrence},
		{"calendar", "TASK", "say how each day of a month went", setupCalendar},
		{"limits", "", "list the limits, what holds them and what waits", setupLimits},
		{"history", "TASK", "list a task's latest runs, or those of a range or an outcome", setupHistory},
		{"instances", "TASK", "list a method's instances, or only those that have failed", setupInstances},
		{"pause", "PATTERN...", "hold back a task's runs", setupPause},
		{"resume", "PATTERN...", "let a paused task go on", setupResume},
		{"run", "PATTERN...", "ask for one run now, and optionally wait for its result", setupRun},
		{"retry", "PATTERN...", "make an occurrence that failed for good again, or those of many instances", setupRetry},
		{"reschedule", "PATTERN...", "give a task another schedule", setupReschedule},
		{"reset", "PATTERN...", "put the code's schedule back in force", plainControl(api.Reset, "Reset the schedule of")},
		{"interrupt", "PATTERN...", "cancel the context of a task's runs in flight", plainControl(api.Interrupt, "Interrupted")},
		{"cancel", "PATTERN...", "stop a task in the process that answers, until that restarts", setupCancel},
		{"backfill", "PATTERN...", "run a task's past occurrences, or cancel that", setupBackfill},
		{"delete", "TASK", "delete one or many of a method's instances", setupDelete},
		{"forget", "TASK", "delete instances with all their records, or all that is stored under a name", setupForget},
	}
}

const about = `A PATTERN is a task's name, or a pattern in any letter case in which * stands for any text
and ? for one character. A control asks first if its patterns match several tasks.

The environment gives the service and the credentials:

	SPRINGTIME_URL                        where the admin handler is mounted; or use -url
	SPRINGTIME_TOKEN                      a bearer token
	SPRINGTIME_USER, SPRINGTIME_PASSWORD  for basic authentication
	SPRINGTIME_HEADER                     any other header, as "Name: value"

The exit code is 0 if all is well; 1 if a control or a run failed, or a list found a problem
that it was asked for; 2 for a wrong command line; 3 if the service or its store is out of
reach, or refuses the credentials; 4 if the result of a run or a backfill is not known.
`

// A session is one run of a command.
type session struct {
	Process
	*client
	// answers is made once, since it reads ahead.
	answers *bufio.Reader
	url     string
	json    bool
}

func (s *session) declareFlags(flags *flag.FlagSet) {
	flags.SetOutput(io.Discard)
	flags.StringVar(&s.url, "url", s.url, "the `address` of the admin handler, in place of SPRINGTIME_URL")
	flags.BoolVar(&s.json, "json", s.json, "print JSON")
}

// Run runs the command in args, which follow "springtime ctl", and gives the exit code.
func Run(ctx context.Context, args []string, p Process) int {
	s := &session{Process: p, answers: bufio.NewReader(p.Stdin)}
	err := s.run(ctx, args)
	if err == nil {
		return exitOK
	}
	if !errors.Is(err, errReported) {
		s.warn(err.Error())
	}
	if exitCode(err) == exitUsage {
		fmt.Fprintln(p.Stderr, "Run 'springtime ctl help' for usage.")
	}
	return exitCode(err)
}

func (s *session) run(ctx context.Context, args []string) error {
	shared := flag.NewFlagSet("ctl", flag.ContinueOnError)
	s.declareFlags(shared)
	err := shared.Parse(args)
	args = shared.Args()
	switch {
	case errors.Is(err, flag.ErrHelp), slices.Equal(args, []string{"help"}):
		printOverview(s.Stdout)
		return nil
	case err != nil:
		return usagef("%v; a command's own flags go after it", err)
	case len(args) == 0:
		printOverview(s.Stderr)
		return exitError{exitUsage, errReported}
	case args[0] == "help":
		args = []string{args[1], "-h"}
	}
	var names []string
	for _, c := range commands() {
		if strings.EqualFold(c.name, args[0]) {
			return s.runCommand(ctx, c, args[1:])
		}
		names = append(names, c.name)
	}
	return usagef("unknown command %q%s", args[0], didYouMean(args[0], names))
}

func (s *session) runCommand(ctx context.Context, c command, args []string) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	s.declareFlags(flags)
	act := c.setup(flags)
	operands, err := cmdline.Parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(s.Stdout, "usage: springtime ctl %s [flags] %s\n\nUse it to %s.\n\nFlags:\n", c.name, c.operands, c.summary)
		flags.SetOutput(s.Stdout)
		flags.PrintDefaults()
		return nil
	case err != nil:
		return usagef("%v", err)
	case len(operands) == 0 && c.operands != "" && !strings.HasPrefix(c.operands, "["):
		return usagef("no task is named; use springtime ctl %s %s", c.name, c.operands)
	}
	if s.client, err = newClient(s.url, s.Getenv); err != nil {
		return err
	}
	defer s.http.CloseIdleConnections()
	return act(ctx, s, operands)
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "Ctl watches and controls the tasks of a running service, through its admin handler.\n\n",
		"Usage:\n\n\tspringtime ctl <command> [flags] [arguments]\n\nThe commands are:\n\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "\t%-11s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\n", about, "\nRun 'springtime ctl help <command>' for its flags.\n")
}

func didYouMean(given string, known []string) string {
	if fix := nearest.Match(given, known); fix != "" {
		return fmt.Sprintf(" (did you mean %q?)", fix)
	}
	return ""
}
