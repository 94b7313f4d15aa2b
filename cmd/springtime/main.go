package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	_ "time/tzdata" // zones must not depend on the machine that checks them

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/springtime/springtime/contrib/springvet"
	"github.com/springtime/springtime/internal/command/cmdline"
	"github.com/springtime/springtime/internal/command/ctl"
	"github.com/springtime/springtime/internal/declare/nearest"
)

const (
	exitOK = iota
	exitFindings
	exitUsage
)

// errReported ends a command whose findings are printed already.
var errReported = errors.New("there are findings")

// A usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An action is a command whose flags have been read.
type action func(args []string, stdout, stderr io.Writer) error

type command struct {
	name, operands, summary, help string
	// setup declares the flags.
	setup func(*flag.FlagSet) action
}

func commands() []command {
	return []command{
		{"vet", "[packages]", "report what Start would refuse, and tasks that would never run", vetHelp, setupVet},
		{"list", "[packages]", "list the tasks, with schedule and source position", listHelp, setupList},
		{"next", "EXPR", "explain a cron expression or a recurrence rule, and show its coming times", nextHelp, setupNext},
		{"schema", "DATABASE", "print the SQL for a cluster's tables, as numbered steps", schemaHelp, setupSchema},
	}
}

func main() {
	if calledByGoVet(os.Args[1:]) {
		unitchecker.Main(springvet.Analyzer)
	}
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// calledByGoVet recognises the protocol of go vet -vettool: two questions about the
// tool, and then flags and a configuration file for each package.
func calledByGoVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	configured := strings.HasSuffix(args[len(args)-1], ".cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
	return configured || args[0] == "-V=full" || args[0] == "-flags"
}

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		printOverview(stderr)
		return exitUsage
	}
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		if len(args) == 1 || args[1] == "help" {
			printOverview(stdout)
			return exitOK
		}
		args = []string{args[1], "-h"}
	}
	if strings.EqualFold(args[0], "ctl") {
		return ctl.Run(context.Background(), args[1:], ctl.Process{Stdin: os.Stdin, Stdout: stdout, Stderr: stderr, Getenv: os.Getenv})
	}
	names := []string{"ctl"}
	for _, c := range commands() {
		if strings.EqualFold(c.name, args[0]) {
			return c.run(args[1:], stdout, stderr)
		}
		names = append(names, c.name)
	}
	hint := ""
	if fix := nearest.Match(args[0], names); fix != "" {
		hint = fmt.Sprintf(" (did you mean %q?)", fix)
	}
	fmt.Fprintf(stderr, "springtime: unknown command %q%s\nRun 'springtime help' for usage.\n", args[0], hint)
	return exitUsage
}

func printOverview(w io.Writer) {
	fmt.Fprint(w, "Springtime shows the mistakes in a program's schedules before it runs.\n\n",
		"Usage:\n\n\tspringtime <command> [flags] [arguments]\n\nThe commands are:\n\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "\t%-6s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\tctl    watch and control the tasks of a running service\n",
		"\nRun 'springtime help <command>' for more about one.\n",
		"The exit code is 0 if all is well, 1 for a finding or a failure, 2 for a wrong command line.\n")
}

func (c command) run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.setup(flags)
	operands, err := cmdline.Parse(flags, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(stdout, "usage: springtime %s [flags] %s\n\n%s\n\nFlags:\n", c.name, c.operands, c.help)
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return exitOK
	}
	if err != nil {
		err = usageError{err}
	} else {
		err = act(operands, stdout, stderr)
	}
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "springtime %s: %v\nRun 'springtime help %[1]s' for usage.\n", c.name, err)
		return exitUsage
	case !errors.Is(err, errReported):
		fmt.Fprintf(stderr, "springtime %s: %v\n", c.name, err)
	}
	return exitFindings
}

func printJSON(w io.Writer, value any) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}
