package source

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
)

// A Survey says how some packages use types, each by its [Key].
type Survey struct {
	Embedded map[string]bool
	Scanned  map[string]bool
}

// NewSurvey makes an empty survey.
func NewSurvey() *Survey { return &Survey{Embedded: map[string]bool{}, Scanned: map[string]bool{}} }

// Add takes in a package.
func (s *Survey) Add(info *types.Info, files *inspector.Inspector, w Wiring) {
	for node := range inspector.All[*ast.StructType](files) {
		for _, f := range node.Fields.List {
			if len(f.Names) == 0 {
				s.Embedded[Key(info.TypeOf(f.Type))] = true
			}
		}
	}
	for _, h := range w.Handovers {
		if h.Route == Scanned {
			s.Scanned[Key(h.Type)] = true
		}
	}
}

// A Declaration is a defined type in a package's source.
type Declaration struct {
	Name *ast.Ident
	Type types.Type
	// ForEmbedding says that its doc comment speaks of embedding.
	ForEmbedding bool
}

// Declarations lists the types that have markers or mean to add tasks in code.
func Declarations(info *types.Info, files *inspector.Inspector) (found []Declaration) {
	for decl := range inspector.All[*ast.GenDecl](files) {
		for _, spec := range decl.Specs {
			spec, ok := spec.(*ast.TypeSpec)
			if !ok || spec.Assign.IsValid() || info.Defs[spec.Name] == nil {
				continue
			}
			t := info.Defs[spec.Name].Type()
			if len(Markers(t)) > 0 || MeantAsConfigurer(t) || len(TaskMethods(t)) > 0 {
				doc := strings.ToLower(decl.Doc.Text() + spec.Doc.Text())
				found = append(found, Declaration{Name: spec.Name, Type: t, ForEmbedding: saysEmbedded(doc)})
			}
		}
	}
	return found
}

// saysEmbedded leaves out "embeds", which is said of the outer type.
func saysEmbedded(doc string) bool {
	return strings.Contains(strings.ReplaceAll(doc, "embeds", ""), "embed")
}
