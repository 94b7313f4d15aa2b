package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/springtime/springtime/internal/declare/source"
)

// A loader reads packages as the go command does.
type loader struct {
	tags  string
	tests bool
}

func (l *loader) declare(flags *flag.FlagSet) {
	flags.StringVar(&l.tags, "tags", "", "a comma-separated `list` of build tags")
}

// load type-checks the packages and all that they import.
func (l *loader) load(patterns []string, stderr io.Writer) ([]*packages.Package, error) {
	config := &packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Tests: l.tests}
	if l.tags != "" {
		config.BuildFlags = []string{"-tags=" + l.tags}
	}
	roots, err := packages.Load(config, patterns...)
	if err != nil {
		if _, said, ok := strings.Cut(err.Error(), "stderr: "); ok {
			err = errors.New(strings.TrimSpace(said)) // the go command's own words
		}
		return nil, err
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s matches no packages; give a pattern such as ./... in a module", cmp.Or(strings.Join(patterns, " "), "."))
	}
	told := map[string]bool{} // a package and its test variant have the same errors
	for pkg := range packages.Postorder(roots) {
		for _, e := range pkg.Errors {
			if text := strings.TrimPrefix(e.Error(), "-: "); !told[text] {
				told[text] = true
				fmt.Fprintln(stderr, text)
			}
		}
	}
	if len(told) > 0 {
		return nil, errReported
	}
	return roots, nil
}

// A unit is a package and its wiring.
type unit struct {
	*packages.Package
	files  *inspector.Inspector
	wiring source.Wiring
}

// survey reads the packages and their imports, dependencies first.
func survey(roots []*packages.Package) ([]unit, *source.Survey) {
	var units []unit
	all := source.NewSurvey()
	for pkg := range packages.Postorder(roots) {
		u := unit{Package: pkg, files: inspector.New(pkg.Syntax)}
		u.wiring = source.ReadWiring(pkg.Types, pkg.TypesInfo, u.files)
		all.Add(pkg.TypesInfo, u.files, u.wiring)
		units = append(units, u)
	}
	return units, all
}

// A place is a position in source.
type place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func placeOf(fset *token.FileSet, pos token.Pos) place {
	p := fset.Position(pos)
	return place{p.Filename, p.Line, p.Column}
}

// short gives the file relative to the working directory, if it lies within it.
func (p place) short() string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, p.File); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return p.File
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}
