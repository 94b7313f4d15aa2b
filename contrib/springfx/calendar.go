package springfx

import (
	"fmt"
	"reflect"
	"slices"

	"go.uber.org/dig"
	"go.uber.org/fx"

	"github.com/springtime/springtime/internal/declare/tag"
	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

// calendarsOf hands over the calendars that t's tags name, where fx has them. fx cannot
// be asked once it has started, so a name that only a property gives is not among them.
func calendarsOf(t reflect.Type) fx.Option {
	var invokes []any
	for _, name := range calendarNames(t, nil) {
		invokes = append(invokes, fx.Annotate(func(e *enabled, calendar trigger.Calendar) error {
			if calendar == nil {
				return nil // it may yet be included or set
			}
			return e.pp.Registrar().SetCalendar(name, calendar)
		}, fx.ParamTags("", fmt.Sprintf(`name:%q optional:"true"`, name))))
	}
	return fx.Invoke(invokes...)
}

// calendarNames reads the markers of t and of what it embeds or, as an fx.In, holds.
func calendarNames(t reflect.Type, within []reflect.Type) (names []string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || slices.Contains(within, t) {
		return nil
	}
	holds := dig.IsIn(t)
	for i := range t.NumField() {
		switch f := t.Field(i); {
		case f.Type == reflect.TypeFor[scheduling.Scheduled]():
			values, _ := tag.Parse(string(f.Tag)) // Start reports the mistakes
			values, _ = values.Resolve(func(string) (string, bool) { return "", false }, tag.Calendar)
			if name := values[tag.Calendar]; name.Text != "" && !name.Unknown {
				names = append(names, name.Text)
			}
		case f.Anonymous || holds:
			names = append(names, calendarNames(f.Type, append(within, t))...)
		}
	}
	return names
}
