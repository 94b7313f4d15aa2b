package check

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"

	"github.com/springtime/springtime/internal/declare/chain"
	"github.com/springtime/springtime/internal/declare/source"
	"github.com/springtime/springtime/internal/declare/tag"
)

// checkProgram reports, in package main, what only the whole program shows.
func (c *checker) checkProgram() {
	main := c.Pkg.Scope().Lookup("main")
	if main == nil {
		return
	}
	all := slices.Concat(c.below, []summary{c.own})
	starters := 0
	for _, s := range all {
		starters += s.Starters
	}
	c.checkIncluded(all, starters > 0, main.Pos())
	if starters == 1 {
		c.checkNames(all, main.Pos())
		c.checkChains(all, main.Pos())
		c.checkClashes(all, main.Pos())
		c.checkMemoryIsMeant(all, main.Pos())
	}
}

func (c *checker) checkIncluded(all []summary, schedules bool, main token.Pos) {
	told := map[string]bool{}
	for _, s := range slices.Backward(all) {
		for _, p := range s.Provided {
			if told[p.Key] || slices.ContainsFunc(all, p.mayBeIn) {
				continue
			}
			// Without a post-processor, a scheduler is used directly and needs no Include.
			if !schedules && p.Scheduler {
				continue
			}
			here := s.Path == c.own.Path
			// A program that schedules nothing may share its wiring with one that does.
			if !schedules && !here && (!c.whole || c.survey.Scanned[p.Key]) {
				continue
			}
			told[p.Key] = true
			// Package main cannot name itself.
			p.Type = regexp.MustCompile(`\bmain\.`).ReplaceAllString(p.Type, "")
			to, fix := "dig's own Provide", fmt.Sprintf("use the post-processor's Provide, or add postprocessor.Include[%s]", p.Type)
			if p.Fx {
				to, fix = "fx", fmt.Sprintf("add springfx.Include[%s]()", p.Type)
			}
			pos := p.pos
			if !here {
				pos, to = main, fmt.Sprintf("%s (at %s)", to, p.Where)
			}
			name, harm := p.Name, "its tasks never run"
			if p.Scheduler {
				name, harm = p.Type, "no task runs on it"
			}
			c.Reportf(pos, "%s: it is given to %s and never included, so %s; %s", name, to, harm, fix)
		}
	}
}

// mayBeIn reports whether the package may hand the type to the post-processor.
func (p provided) mayBeIn(s summary) bool {
	lacks := func(method string) bool { return !slices.Contains(p.Methods, method) }
	return slices.Contains(s.Reached, p.Key) || p.Scheduler && s.MayShare ||
		slices.ContainsFunc(s.Opaque, func(methods []string) bool { return !slices.ContainsFunc(methods, lacks) })
}

// checkNames finds a stated name that two components share. Two functions of one
// package may be alternatives, as the branches of one function are.
func (c *checker) checkNames(all []summary, main token.Pos) {
	type use struct {
		named
		path string
	}
	uses := map[string][]use{}
	for _, s := range all {
		for _, n := range s.Named {
			earlier := uses[n.Name]
			if slices.ContainsFunc(earlier, func(u use) bool { return u.Key == n.Key && u.Func == n.Func }) {
				continue
			}
			uses[n.Name] = append(earlier, use{n, s.Path})
			i := slices.IndexFunc(earlier, func(u use) bool { return u.Key != n.Key && (u.path != s.Path || u.Func == n.Func) })
			if i < 0 {
				continue
			}
			p, pos := source.NameTaken(n.Name), n.pos
			if s.Path != c.own.Path {
				pos = main
			}
			p.Err = fmt.Errorf("%w (at %s and %s)", p.Err, earlier[i].Where, n.Where)
			c.report(pos, n.Place, p)
		}
	}
}

// checkMemoryIsMeant finds the Instances fields that name no scheduler, beside a named cluster scheduler.
func (c *checker) checkMemoryIsMeant(all []summary, main token.Pos) {
	var clusters []string
	for _, s := range all {
		// A value whose type source does not show may be the default scheduler.
		if s.MayChooseDefault || len(s.Opaque) > 0 {
			return
		}
		clusters = append(clusters, s.Clusters...)
	}
	if len(clusters) == 0 {
		return
	}
	told := map[string]bool{}
	for _, s := range all {
		for _, l := range s.Links {
			if !l.Instances || l.Scheduler != "" || l.AnyScheduler || told[l.Where] {
				continue
			}
			told[l.Where] = true
			c.reportLink(s, l, main, tag.Problem{Err: chain.InMemory(slices.Min(clusters))})
		}
	}
}
