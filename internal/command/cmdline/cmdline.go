// Package cmdline reads the command lines of the springtime command.
package cmdline

import (
	"flag"
	"slices"
)

// Parse takes flags from before and after the operands; the flag package alone stops
// at the first operand.
func Parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		if flags.NArg() == 0 {
			return append(operands, literal...), nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}
