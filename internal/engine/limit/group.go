package limit

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/declare/nearest"
)

const (
	// longestGroup is within what a store keeps of a group's name.
	longestGroup = 100
	// ShownGroups is how many of those that wait a status names.
	ShownGroups = 10
)

// GroupName gives the name of the group with that value in its field. It is the value itself, unless
// that is empty, very long or no plain text.
func GroupName(value string) string {
	switch {
	case value == "":
		return `""`
	case len(value) > longestGroup || strings.ContainsRune(value, 0):
		return fmt.Sprintf("%.15s…%.16x", strings.ReplaceAll(value, "\x00", ""), sha256.Sum256([]byte(value)))
	}
	return value
}

// A Field is an exported one of an instance's data, as Start and vet both see it.
type Field struct {
	Name string
	// Scalar is set for a string or an integer, or a pointer to one. JSON is its tag of that name.
	Scalar bool
	JSON   string
}

// CheckGroupBy reports why data of that type, with those fields, cannot be grouped by the name.
func CheckGroupBy(name, data string, fields []Field) error {
	var usable []string
	for _, f := range fields {
		if f.Scalar && f.JSON != "-" {
			usable = append(usable, f.Name)
		}
	}
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
	switch meant := nearest.Match(strings.ReplaceAll(name, "_", ""), usable); {
	case slices.Contains(usable, name):
		return nil
	case i >= 0 && fields[i].Scalar:
		return fmt.Errorf(`that field of %s has json:"-", so it is not stored; remove that, or name another`, data)
	case i >= 0:
		return fmt.Errorf("that field of %s is no string or integer; name one that is", data)
	case meant != "":
		return fmt.Errorf("%s has no such field (did you mean %q?)", data, meant)
	case len(usable) == 0:
		return fmt.Errorf("%s has no such field; make the data a struct with an exported string or integer", data)
	}
	return fmt.Errorf("%s has no such field; name one of %s", data, strings.Join(usable, ", "))
}
