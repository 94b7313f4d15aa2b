package compat

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/test/compat/released"
	"github.com/springtime/springtime/trigger"
)

// breaks lists the changes that could stop a program from compiling.
func breaks(before, after []*types.Package) (found []string) {
	report := apidiff.ModuleChanges(&apidiff.Module{Path: released.Module, Packages: before}, &apidiff.Module{Path: released.Module, Packages: after})
	for _, change := range report.Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	// apidiff lets an interface grow if it has an unexported method. The promise does not.
	old := interfaceSizes(before)
	for name, size := range interfaceSizes(after) {
		if was, ok := old[name]; ok && size > was {
			found = append(found, fmt.Sprintf("interface %s grew from %d to %d methods; add an optional interface instead", name, was, size))
		}
	}
	return found
}

func interfaceSizes(all []*types.Package) map[string]int {
	sizes := map[string]int{}
	for _, p := range all {
		for _, name := range p.Scope().Names() {
			if object, ok := p.Scope().Lookup(name).(*types.TypeName); ok && object.Exported() {
				if methods, ok := object.Type().Underlying().(*types.Interface); ok {
					sizes[p.Path()+"."+name] = methods.NumMethods()
				}
			}
		}
	}
	return sizes
}

func TestReleasedAPIStillCompiles(t *testing.T) {
	t.Parallel()
	before := readAPI(filepath.Join("testdata", APIFile))
	require.NotEmpty(t, interfaceSizes(before))

	// With the flag of the other tests, the packages are in the build cache already.
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	after, err := PublicPackages("../..", fmt.Sprintf("-race=%t", race))
	require.NoError(t, err)
	assert.Empty(t, breaks(before, after), "programs written against %s would break", released.Commit)
}

func TestValuesStayComparable(t *testing.T) {
	for _, value := range []reflect.Type{
		reflect.TypeFor[scheduling.Status](), reflect.TypeFor[scheduling.Run](), reflect.TypeFor[scheduling.Record](),
		reflect.TypeFor[scheduling.Policy](), reflect.TypeFor[scheduling.Event](), reflect.TypeFor[trigger.Description](),
	} {
		assert.True(t, value.Comparable(), value)
	}
	// A field that is an interface compiles, and panics if it holds a slice or a function.
	for _, task := range Tasks() {
		assert.True(t, reflect.ValueOf(trigger.Describe(task.Trigger)).Comparable(), task.Name)
	}
}

func TestBreaksAreFound(t *testing.T) {
	compile := func(source string) []*types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", "package p;"+source, 0)
		require.NoError(t, err)
		p, err := new(types.Config).Check(released.Module+"/p", files, []*ast.File{file}, nil)
		require.NoError(t, err)
		return []*types.Package{p}
	}
	for _, c := range []struct{ before, after, want string }{
		{"func F()  {}", "", "F: removed"},
		{"func F() {}", "func F(...int) {}", "F: changed"},
		{`const C = "a"`, `const C = "b"`, "C: value changed"},
		{"type S struct{ A int }", "type S struct{ A int; B []int }", "old is comparable, new is not"},
		{"type I interface{ A() }", "type I interface{ A(); B() }", "I.B: added"},
		{"type I interface{ a() }", "type I interface{ a(); B() }", "grew from 1 to 2 methods"},
	} {
		assert.Contains(t, strings.Join(breaks(compile(c.before), compile(c.after)), "\n"), c.want)
	}
	assert.NotEmpty(t, breaks(compile(""), nil), "a package was removed")
	assert.Empty(t, breaks(compile("type S struct{ A int }"), compile("type S struct{ A, B int }; func F() {}")))
}
