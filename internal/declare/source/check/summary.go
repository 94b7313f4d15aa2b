package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/springtime/springtime/internal/declare/source"
)

// summaries is the fact of a package. It repeats those of the packages below it,
// because go vet shows a package the facts of its direct imports only.
type summaries struct{ All []summary }

func (*summaries) AFact() {}

func (*summaries) String() string { return "wiring" }

// A summary is what package main needs to know of one package. Types are given by
// their source.Key.
type summary struct {
	Path      string
	Reported  []string   // mistakes that are not to be reported again
	Starters  int        // calls that make a post-processor
	Reached   []string   // types whose tasks may be scheduled
	Opaque    [][]string // the methods of each interface whose values are scanned
	Provided  []provided
	Named     []named
	Links     []link
	AddsTasks bool // in code
	source.Schedulers
}

// A provided is a tagged type, or a scheduler that replicas share, that is given to dig or fx.
type provided struct {
	Key, Name, Type string
	Methods         []string
	Fx, Scheduler   bool
	Where           string

	pos token.Pos // in the package in hand only
}

// A named is a task with a stated name, in a component that is surely handed over.
type named struct {
	Name, Place, Key string
	Func             string // where the function that hands it over is
	Where            string // its tag

	pos token.Pos // in the package in hand only
}

func imported(pass *analysis.Pass) (all []summary) {
	for _, pkg := range pass.Pkg.Imports() {
		var fact summaries
		if pass.ImportPackageFact(pkg, &fact) {
			all = append(all, fact.All...)
		}
	}
	slices.SortFunc(all, func(a, b summary) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Clip(slices.CompactFunc(all, func(a, b summary) bool { return a.Path == b.Path }))
}

// summarise records and exports the package's wiring. That of tests is no part of
// any program.
func (c *checker) summarise() {
	s := &c.own
	inTest := func(pos token.Pos) bool { return strings.HasSuffix(c.Fset.File(pos).Name(), "_test.go") }
	for _, call := range c.wiring.Starters {
		if !inTest(call.Pos()) {
			s.Starters++
		}
	}
	for _, h := range c.wiring.Handovers {
		switch {
		case inTest(h.At.Pos()):
		case h.Route == source.ToDig || h.Route == source.ToFx:
			if shared := source.IsShared(h.Type); shared || len(source.Markers(h.Type)) > 0 {
				s.Provided = append(s.Provided, provided{
					Key: source.Key(h.Type), Name: source.Name(h.Type), Type: source.Text(h.Type), Methods: source.Methods(h.Type),
					Fx: h.Route == source.ToFx, Scheduler: shared, Where: c.position(c.Pkg, h.At.Pos()), pos: h.At.Pos(),
				})
			}
		case types.IsInterface(h.Type):
			s.Opaque = append(s.Opaque, source.Methods(h.Type))
		case isParameter(h.Type):
			s.Opaque = append(s.Opaque, nil)
		default:
			c.summariseComponent(h)
		}
	}
	s.AddsTasks = source.AddsTasks(c.Pkg, c.TypesInfo)
	s.Schedulers = source.ReadSchedulers(c.Pkg, c.TypesInfo, c.files, c.wiring, func(n ast.Node) bool { return !inTest(n.Pos()) })
	all := c.below
	if s.AddsTasks || s.MayChooseDefault || s.MayShare || len(s.Reported)+s.Starters+len(s.Reached)+len(s.Opaque)+len(s.Provided)+len(s.Clusters) > 0 {
		all = append(all, *s)
	}
	if len(all) > 0 && c.Pkg.Name() != "main" {
		c.ExportPackageFact(&summaries{all})
	}
}

// isParameter reports whether t points to a type parameter.
func isParameter(t types.Type) bool {
	p, ok := t.Underlying().(*types.Pointer)
	return ok && types.IsInterface(p.Elem())
}

func (c *checker) summariseComponent(h source.Handover) {
	s := &c.own
	markers := source.Markers(h.Type)
	if len(markers) == 0 {
		return
	}
	for _, t := range append(source.Embedded(h.Type), h.Type) {
		s.Reached = append(s.Reached, source.Key(t))
	}
	c.summariseLinks(h, markers)
	if h.Route != source.Scanned || h.Branch {
		return
	}
	for _, m := range markers {
		if name := m.StatedName(); name != "" {
			n := named{Name: name, Place: m.Place(h.Type), Key: source.Key(h.Type), Where: c.where(m.Field), pos: h.At.Pos()}
			if h.Func != nil {
				n.Func = c.position(c.Pkg, h.Func.Pos())
			}
			if c.tags[m.Field.Pos()] != nil {
				n.pos = m.Field.Pos()
			}
			s.Named = append(s.Named, n)
		}
	}
}

func (c *checker) where(obj types.Object) string { return c.position(obj.Pkg(), obj.Pos()) }

// position is the same from every package and on every machine.
func (c *checker) position(pkg *types.Package, pos token.Pos) string {
	p := c.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d", pkg.Path(), filepath.Base(p.Filename), p.Line)
}
