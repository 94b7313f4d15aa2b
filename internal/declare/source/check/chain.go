package check

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/declare/source"
	"github.com/springtime/springtime/internal/declare/tag"
)

// A link is a tagged task in a component that may be handed over.
type link struct {
	chain.Task
	Place, Where string
	// Check marks a follower of another component's task, in one that is surely handed over.
	Check bool
	// Sure marks a task that is surely handed over, and whose own component shows no clash of former names or limits.
	Sure bool

	pos token.Pos // in the package in hand only
}

func (c *checker) summariseLinks(h source.Handover, markers []source.Marker) {
	tasks := source.Links(h.Type)
	own := source.ByName(tasks)
	clashes := source.Clashes(own)
	for i, m := range markers {
		l := link{Task: tasks[i], Place: m.Place(h.Type), Where: c.where(m.Field), pos: h.At.Pos()}
		_, reported := source.ChainProblem(l.Task, own)
		l.Check = l.After != "" && !reported && h.Route == source.Scanned && !h.Branch
		l.Sure = clashes[l.Name].Err == nil && h.Route == source.Scanned && !h.Branch
		if c.tags[m.Field.Pos()] != nil {
			l.pos = m.Field.Pos()
		}
		c.own.Links = append(c.own.Links, l)
	}
}

// checkChains checks the followers against all the tasks of the program.
func (c *checker) checkChains(all []summary, main token.Pos) {
	var links []chain.Task
	complete := true // source shows the name of every task
	for _, s := range all {
		complete = complete && !s.AddsTasks && len(s.Opaque) == 0
		for _, l := range s.Links {
			links, complete = append(links, l.Task), complete && l.Name != ""
		}
	}
	tasks := source.ByName(links)
	var told []string
	for _, s := range all {
		here := s.Path == c.own.Path
		for _, l := range s.Links {
			if !l.Check || slices.Contains(told, l.Where) {
				continue
			}
			p, wrong := source.ChainProblem(l.Task, tasks)
			// A number after # tells apart the components of one type, which source does not count.
			if _, known := tasks[l.After]; !known && complete && !strings.Contains(l.After, "#") {
				// Another package's wiring may be for another program, so it takes a near miss to accuse it.
				p = tag.Problem{Key: tag.After, Err: tasks.Check(l.Task)}
				wrong = here || tasks.Meant(l.Task) != ""
			}
			if !wrong {
				continue
			}
			told = append(told, l.Where)
			c.reportLink(s, l, main, p)
		}
	}
}

// checkClashes checks the former names and the limits of the tasks that the program surely has.
func (c *checker) checkClashes(all []summary, main token.Pos) {
	var links []chain.Task
	for _, s := range all {
		for _, l := range s.Links {
			if l.Sure {
				links = append(links, l.Task)
			}
		}
	}
	mistakes := source.Clashes(source.ByName(links))
	for _, s := range all {
		for _, l := range s.Links {
			if p, wrong := mistakes[l.Name]; wrong && l.Sure {
				delete(mistakes, l.Name)
				c.reportLink(s, l, main, p)
			}
		}
	}
}

// reportLink reports a problem at the task's tag or, if s is another package, at main.
func (c *checker) reportLink(s summary, l link, main token.Pos, p tag.Problem) {
	if s.Path != c.own.Path {
		l.pos = main
	}
	if c.tags[l.pos] == nil {
		p.Err = fmt.Errorf("%w (at %s)", p.Err, l.Where)
	}
	c.report(l.pos, l.Place, p)
}
