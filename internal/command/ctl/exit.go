package ctl

import (
	"errors"
	"fmt"
)

// The exit codes. Of several failures, the highest code is the command's.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitUnreachable
	exitUnknown
)

// errReported ends a command that has already said what is wrong.
var errReported = errors.New("it was reported")

// An exitError is an error with another exit code than exitFailed.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

func exitf(code int, format string, args ...any) error {
	return exitError{code, fmt.Errorf(format, args...)}
}

func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

func exitCode(err error) int {
	var exit exitError
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &exit):
		return exit.code
	}
	return exitFailed
}
