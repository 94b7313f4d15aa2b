// Package check is the analysis behind springvet.Analyzer and springtime vet.
package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/springtime/springtime/internal/declare/source"
	"github.com/springtime/springtime/internal/declare/tag"
)

const doc = `report mistakes in scheduling.Scheduled and scheduling.Instances tags and in how components are wired

It reports what the post-processor's Start would refuse, as far as that can be known
from source, and tagged types that a program gives to dig or fx and never includes.`

// NewAnalyzer makes the analyzer. An analysis sees one package and those below it;
// a driver that has loaded them all can tell it of those above, with a survey.
func NewAnalyzer(everything *source.Survey) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:      "springvet",
		Doc:       doc,
		URL:       "https://pkg.go.dev/github.com/springtime/springtime/contrib/springvet",
		FactTypes: []analysis.Fact{new(summaries)},
		Run: func(pass *analysis.Pass) (any, error) {
			newChecker(pass, everything).run()
			return nil, nil
		},
	}
}

type checker struct {
	*analysis.Pass
	files  *inspector.Inspector
	wiring source.Wiring
	survey *source.Survey
	whole  bool                        // the survey covers the importers too
	tags   map[token.Pos]*ast.BasicLit // by the position of their field
	below  []summary                   // of the packages imported, at any depth
	own    summary
}

func newChecker(pass *analysis.Pass, everything *source.Survey) *checker {
	c := &checker{
		Pass: pass, files: inspector.New(pass.Files), survey: everything, whole: everything != nil,
		tags: map[token.Pos]*ast.BasicLit{}, below: imported(pass), own: summary{Path: pass.Pkg.Path()},
	}
	c.wiring = source.ReadWiring(pass.Pkg, pass.TypesInfo, c.files)
	if !c.whole {
		c.survey = source.NewSurvey()
		c.survey.Add(pass.TypesInfo, c.files, c.wiring)
	}
	return c
}

func (c *checker) run() {
	for node := range inspector.All[*ast.StructType](c.files) {
		c.checkTags(node)
	}
	for _, d := range source.Declarations(c.TypesInfo, c.files) {
		c.checkDeclaration(d)
	}
	for _, h := range c.wiring.Handovers {
		c.checkHandover(h)
	}
	c.summarise()
	if c.Pkg.Name() == "main" && !strings.HasSuffix(c.Pkg.Path(), ".test") {
		c.checkProgram()
	}
}

// checkTags reports what is wrong with a struct's tags wherever it is used.
func (c *checker) checkTags(node *ast.StructType) {
	s, ok := c.TypesInfo.TypeOf(node).(*types.Struct)
	if !ok {
		return
	}
	i := 0
	for _, field := range node.Fields.List {
		for range max(len(field.Names), 1) {
			f, raw := s.Field(i), s.Tag(i)
			i++
			if m, ok := source.ReadMarker(s, f, raw); ok {
				c.tags[f.Pos()] = field.Tag
				for _, p := range m.Problems {
					c.report(f.Pos(), m.Place(c.declared(node)), p)
				}
			} else if err := source.Misplaced(f, raw); err != nil {
				c.Reportf(field.Tag.Pos(), "%s: %v", source.Name(c.declared(node)), err)
			}
		}
	}
}

// declared gives the type that node is the definition of, or else its own.
func (c *checker) declared(node *ast.StructType) types.Type {
	cursor, _ := c.files.Root().FindNode(node)
	if spec, ok := cursor.Parent().Node().(*ast.TypeSpec); ok {
		return c.TypesInfo.Defs[spec.Name].Type()
	}
	return c.TypesInfo.TypeOf(node)
}

// checkDeclaration takes a type for a component, unless it may be only a part of one.
// Such a part is checked with the type that embeds it, or where it is handed over.
func (c *checker) checkDeclaration(d source.Declaration) {
	key := source.Key(d.Type)
	component := c.survey.Scanned[key]
	if !component && (c.survey.Embedded[key] || d.ForEmbedding) {
		return
	}
	importable := d.Name.IsExported() && c.Pkg.Name() != "main" && c.Pkg.Scope().Lookup(d.Name.Name) == c.TypesInfo.Defs[d.Name]
	for _, m := range source.Mistakes(d.Type) {
		if m.Absent && importable && !component {
			// An importer may supply the method. It is likely to if the type has none.
			if !c.whole || len(source.Methods(types.NewPointer(d.Type))) == 0 {
				continue
			}
			m.FixValue, m.Err = "", fmt.Errorf("%w (if %s is only to be embedded, say so in its doc comment)", m.Err, d.Name)
		}
		c.reportMistake(d.Type, m, d.Name.Pos())
	}
}

func (c *checker) checkHandover(h source.Handover) {
	if h.Route != source.Scanned {
		return
	}
	if h.Err != nil {
		c.Report(analysis.Diagnostic{Pos: h.At.Pos(), End: h.At.End(), Message: h.Err.Error()})
	}
	if !types.IsInterface(h.Type) {
		for _, m := range append(source.Mistakes(h.Type), source.Untagged(h.Type)...) {
			c.reportMistake(h.Type, m, h.At.Pos())
		}
	}
}

// reportMistake reports a mistake of component t once in the whole program: at its
// tag or method, or at fallback if those are in another package.
func (c *checker) reportMistake(t types.Type, m source.Mistake, fallback token.Pos) {
	id := func(t types.Type) string { return fmt.Sprint(source.Key(t), " ", c.where(m.At), " ", m.Err) }
	for _, s := range append(c.below, c.own) {
		if slices.Contains(s.Reported, id(t)) || slices.Contains(s.Reported, id(m.Owner)) {
			return
		}
	}
	c.own.Reported = append(c.own.Reported, id(t))
	if c.survey.Embedded[source.Key(m.Owner)] {
		m.FixValue = "" // the tag may be right for another type that embeds it
	}
	if m.At.Pkg() == c.Pkg {
		c.report(m.At.Pos(), m.Place, m.Problem)
	} else {
		c.Reportf(fallback, "%s: %v (at %s)", m.Place, m.Err, c.where(m.At))
	}
}

// report places a problem at pos or, if a marker is there, at the key in its tag.
func (c *checker) report(pos token.Pos, place string, p tag.Problem) {
	d := analysis.Diagnostic{Pos: pos, Message: place + ": " + p.Error()}
	if literal := c.tags[pos]; literal != nil {
		d.Pos, d.End, d.SuggestedFixes = pinpoint(literal, p)
	}
	c.Report(d)
}
