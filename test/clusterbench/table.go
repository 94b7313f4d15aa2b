package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/test/clusterbench/job"
	"github.com/springtime/springtime/test/compat/released"
)

// A side is one column of figures.
type side struct {
	name    string
	measure func(context.Context, job.Job) ([]job.Figure, error)
}

func (b *bench) sides(s scenario) []side {
	by := func(program, prefix string) func(context.Context, job.Job) ([]job.Figure, error) {
		return func(ctx context.Context, j job.Job) ([]job.Figure, error) {
			j.Name = prefix + j.Name
			return measure(ctx, program, j)
		}
	}
	sides := []side{{"This tree", by(b.current, "")}}
	if !s.unreleased {
		sides = append(sides, side{released.Commit, by(b.release, "")})
	}
	switch {
	case s.peer == noWaking:
		sides = append(sides, side{string(noWaking), func(ctx context.Context, j job.Job) ([]job.Figure, error) {
			j.NoWaking = true
			return measure(ctx, b.current, j)
		}})
	case s.peer == plain:
		sides = append(sides, side{string(plain), by(b.current, "plain-")})
	case b.store != job.Postgres:
	case s.peer == river:
		sides = append(sides, side{string(river), by(b.current, "river-")})
	case s.peer == pgbench:
		sides = append(sides, side{string(pgbench), b.pgbench})
	}
	return sides
}

// print measures a scenario. Each ratio is this tree's figure over the one to its left.
func (b *bench) print(ctx context.Context, s scenario) error {
	sides := b.sides(s)
	heads := []string{"", "", sides[0].name}
	for _, other := range sides[1:] {
		heads = append(heads, other.name, "Ratio")
	}
	fmt.Printf("%s (%s):\n\n", s.title, s.name)
	printRow(heads)
	fmt.Println("|---|---|" + strings.Repeat("--:|", len(heads)-2))

	rounds := 1
	if s.inRounds {
		rounds = b.rounds
	}
	for _, replicas := range s.replicas {
		if replicas > b.largest {
			continue
		}
		for _, size := range s.sizes {
			j := job.Job{
				Name: s.name, Store: b.store, URL: b.url, Replicas: replicas, Size: (size + b.divisor - 1) / b.divisor,
				Span: b.span, Limit: b.limit, Hold: b.hold,
			}
			label := fmt.Sprintf(s.label, j.Replicas, j.Size)
			figures, err := b.takeTurns(ctx, sides, j, rounds)
			if err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			printFigures(label, figures)
		}
	}
	fmt.Println()
	return nil
}

// takeTurns gives each side's figures of all rounds. Another side goes first in each.
func (b *bench) takeTurns(ctx context.Context, sides []side, j job.Job, rounds int) ([][]job.Figure, error) {
	figures := make([][]job.Figure, len(sides))
	for round := range rounds {
		for turn := range sides {
			i := (round + turn) % len(sides)
			if err := b.empty(ctx); err != nil {
				return nil, err
			}
			more, err := sides[i].measure(ctx, j)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", sides[i].name, err)
			}
			figures[i] = append(figures[i], more...)
		}
	}
	return figures, nil
}

func printFigures(label string, bySide [][]job.Figure) {
	printed := map[string]bool{}
	for _, first := range bySide[0] {
		if printed[first.Name] {
			continue
		}
		printed[first.Name] = true
		ours, _ := median(bySide[0], first.Name)
		cells := []string{label, first.Name, format(ours)}
		for _, figures := range bySide[1:] {
			if theirs, found := median(figures, first.Name); found {
				cells = append(cells, format(theirs), ratio(ours, theirs))
			} else {
				cells = append(cells, "", "")
			}
		}
		printRow(cells)
		label = ""
	}
}

func printRow(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func median(figures []job.Figure, name string) (_ job.Figure, found bool) {
	named := slices.DeleteFunc(slices.Clone(figures), func(f job.Figure) bool { return f.Name != name })
	if len(named) == 0 {
		return job.Figure{}, false
	}
	slices.SortFunc(named, func(a, b job.Figure) int { return cmp.Compare(a.Value, b.Value) })
	return named[len(named)/2], true
}

func format(f job.Figure) string {
	text := fmt.Sprintf("%.3g", f.Value)
	if f.Value >= 100 {
		text = fmt.Sprintf("%.0f", f.Value)
	}
	if f.AtLeast {
		return "over " + text
	}
	return text
}

func ratio(ours, theirs job.Figure) string {
	if theirs.Value == 0 || ours.AtLeast || theirs.AtLeast {
		return ""
	}
	return fmt.Sprintf("%.2f", ours.Value/theirs.Value)
}
