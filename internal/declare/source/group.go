package source

import (
	"go/types"
	"reflect"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/internal/engine/limit"
)

// groupProblems has the mistake of a groupBy that names no fit field of the data.
func groupProblems(values tag.Values, spec tag.Spec, data types.Type) []tag.Problem {
	if spec.GroupBy == "" {
		return nil
	}
	if _, open := deref(data).(*types.TypeParam); open {
		return nil
	}
	var fields []limit.Field
	for _, part := range append([]types.Type{data}, Embedded(data)...) {
		record, _ := deref(part).Underlying().(*types.Struct)
		for i := 0; record != nil && i < record.NumFields(); i++ {
			f := record.Field(i)
			if visible, _, _ := types.LookupFieldOrMethod(data, true, f.Pkg(), f.Name()); visible != f || !f.Exported() {
				continue
			}
			basic, _ := deref(f.Type()).Underlying().(*types.Basic)
			scalar := basic != nil && basic.Info()&(types.IsString|types.IsInteger) != 0
			fields = append(fields, limit.Field{Name: f.Name(), Scalar: scalar, JSON: reflect.StructTag(record.Tag(i)).Get("json")})
		}
	}
	if err := limit.CheckGroupBy(spec.GroupBy, Text(data), fields); err != nil {
		return []tag.Problem{values.ProblemOf(tag.GroupBy, err)}
	}
	return nil
}
