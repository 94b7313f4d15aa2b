package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/tools/go/packages"

	"github.com/springtime/springtime/internal/declare/source"
	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/times/words"
	"github.com/springtime/springtime/trigger"
)

const listHelp = `List shows the tasks of the packages named (by default, the one here) and of the
components that they hand to the post-processor, with schedule, scheduler and position.

Placeholders stand at their defaults, whatever the environment holds; only
SCHEDULING_CRON_DIALECT is read from it. A method that adds tasks in code is one row,
because those tasks are known only when it runs.`

// The states of a task.
const (
	scheduled = "scheduled"
	disabled  = "disabled"
	unknown   = "unknown"
	invalid   = "invalid"
	inCode    = "code"
)

// A task is one row of the list.
type task struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	State string `json:"state"`
	Words string `json:"words"`
	Zone  string `json:"zone,omitempty"`
	// Scheduler is empty for the default one.
	Scheduler string            `json:"scheduler,omitempty"`
	Tag       map[string]string `json:"tag,omitempty"` // as written
	// Instances is the type of their data, for a method of instances.
	Instances string `json:"instances,omitempty"`
	place
}

func setupList(flags *flag.FlagSet) action {
	var l loader
	l.declare(flags)
	asJSON := flags.Bool("json", false, "print JSON")
	return func(patterns []string, stdout, stderr io.Writer) error {
		roots, err := l.load(patterns, stderr)
		if err != nil {
			return err
		}
		tasks := []task{}
		for _, t := range components(roots) {
			tasks = append(tasks, tasksOf(roots[0].Fset, t)...)
		}
		slices.SortStableFunc(tasks, func(a, b task) int { return a.compare(b.place) })
		switch {
		case *asJSON:
			err = printJSON(stdout, tasks)
		case len(tasks) == 0:
			fmt.Fprintln(stderr, "springtime list: no tasks are found")
		default:
			err = printTasks(stdout, tasks)
		}
		if err == nil && slices.ContainsFunc(tasks, func(t task) bool { return t.State == invalid }) {
			err = errors.New("some tasks are invalid; run springtime vet")
		}
		return err
	}
}

// components gives the types that are handed to a post-processor, and those that the
// roots declare and may be meant to be.
func components(roots []*packages.Package) (found []types.Type) {
	units, all := survey(roots)
	seen := map[string]bool{}
	add := func(t types.Type) {
		if id := source.Key(t) + " " + source.Name(t); !seen[id] {
			seen[id] = true
			found = append(found, t)
		}
	}
	var opaque []*types.Interface
	for _, u := range units {
		for _, h := range u.wiring.Handovers {
			if h.Route != source.Scanned && h.Route != source.Perhaps {
				continue
			}
			if i, ok := h.Type.Underlying().(*types.Interface); ok {
				opaque = append(opaque, i)
			} else {
				all.Scanned[source.Key(h.Type)] = true
				add(h.Type)
			}
		}
	}
	for _, u := range units {
		for _, d := range source.Declarations(u.TypesInfo, u.files) {
			key := source.Key(d.Type)
			if all.Scanned[key] || all.Embedded[key] || types.IsInterface(d.Type) || isPart(d) {
				continue
			}
			hidden := inMainModule(u.Package) && slices.ContainsFunc(opaque, func(i *types.Interface) bool {
				return types.Implements(types.NewPointer(d.Type), i)
			})
			if hidden || slices.Contains(roots, u.Package) {
				add(d.Type)
			}
		}
	}
	return found
}

// isPart reports whether a type leaves a method to whichever type embeds it.
func isPart(d source.Declaration) bool {
	bare := d.Name.IsExported() && len(source.Methods(types.NewPointer(d.Type))) == 0
	return slices.ContainsFunc(source.Mistakes(d.Type), func(m source.Mistake) bool { return d.ForEmbedding || bare && m.Absent })
}

func tasksOf(fset *token.FileSet, t types.Type) (tasks []task) {
	links, mistakes := source.Links(t), source.Mistakes(t)
	for i, m := range source.Markers(t) {
		row := task{Name: cmp.Or(m.Values[tag.Name].Text, links[i].Name), Type: source.Key(t), Tag: map[string]string{}, place: placeOf(fset, m.Field.Pos())}
		if m.Data != nil {
			row.Instances = source.Text(m.Data)
		}
		for key, value := range m.Values {
			if value != (tag.Value{}) || key != tag.Concurrency {
				row.Tag[key] = cmp.Or(value.Source, value.Text)
			}
		}
		row.Scheduler = m.Values[tag.Scheduler].Text
		problems := m.Problems
		for _, mistake := range mistakes {
			if mistake.At == m.Field {
				problems = append(problems, mistake.Problem)
			}
		}
		row.describe(m, problems)
		tasks = append(tasks, row)
	}
	for _, method := range source.TaskMethods(t) {
		tasks = append(tasks, task{
			Name: source.Name(t) + "." + method.Name(), Type: source.Key(t), State: inCode,
			Words: "may add tasks in code", place: placeOf(fset, method.Pos()),
		})
	}
	return tasks
}

func (t *task) describe(m source.Marker, problems []tag.Problem) {
	// A bare number means nothing without its unit.
	unit := m.Values[tag.TimeUnit].Unknown && m.Values[tag.Cron].Text+m.Values[tag.RRule].Text+m.Values[tag.After].Text == ""
	switch {
	case len(problems) > 0:
		t.State, t.Words = invalid, "invalid: "+problems[0].Error()
	case m.Data != nil:
		t.State, t.Words = scheduled, words.Instances
	case m.Spec.Disabled:
		t.State, t.Words = disabled, trigger.Description{Expression: "-"}.Words()
	case m.Spec.Trigger == nil || unit:
		t.State, t.Words = unknown, "when a property says"
	default:
		d := trigger.Describe(m.Spec.Trigger)
		t.State, t.Words = scheduled, words.WithoutZone(d.Words(), d.Zone)
		if zone := m.Values[tag.Zone]; zone.Unknown {
			t.Zone = zone.Text
		} else if d.Zone != nil && d.Zone != time.Local {
			t.Zone = d.Zone.String()
		}
	}
}

func printTasks(w io.Writer, tasks []task) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	// A program with one scheduler needs no column for it.
	named := slices.ContainsFunc(tasks, func(t task) bool { return t.Scheduler != "" })
	row := func(cells ...string) {
		if !named {
			cells = slices.Delete(cells, 2, 3)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("TASK", "SCHEDULE", "SCHEDULER", "POSITION", "FIRES")
	for _, t := range tasks {
		var schedule []string
		if t.Instances != "" {
			schedule = append(schedule, "instances of "+t.Instances)
		}
		for _, key := range []string{tag.Cron, tag.RRule, tag.FixedRate, tag.FixedDelay, tag.InitialDelay, tag.After, tag.Shards} {
			if text := t.Tag[key]; text != "" {
				schedule = append(schedule, key+" "+text)
			}
		}
		fires := t.Words
		if t.Zone != "" {
			fires = words.InZone(fires, t.Zone)
		}
		scheduler := t.Scheduler
		if scheduler == "" && t.State != inCode {
			scheduler = "default"
		}
		row(cell(t.Name), cell(strings.Join(schedule, ", ")), cell(scheduler), cell(t.short())+":"+strconv.Itoa(t.Line), cell(fires))
	}
	return table.Flush()
}

// cell keeps a tag's text from breaking the table or steering the terminal.
func cell(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}
