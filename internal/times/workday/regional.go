package workday

import (
	"reflect"
	"time"
)

// regional is a calendar of rickar/cal. One with Locations has no holidays for a time in any
// other *time.Location, even one that was loaded by the same name.
type regional interface{ IsApplicable(*time.Location) bool }

// Ask asks a calendar about the date of t. It was chosen for the schedule, so its holidays
// hold whichever zone that has.
func Ask(calendar Workdays, t time.Time) bool {
	if r, ok := calendar.(regional); ok && !r.IsApplicable(t.Location()) {
		if home := homeOf(calendar); home != nil {
			t = time.Date(t.Year(), t.Month(), t.Day(), 12, 0, 0, 0, home)
		}
	}
	return calendar.IsWorkday(t)
}

// homeOf gives the first of a calendar's Locations, or nil. No method gives them.
func homeOf(calendar Workdays) *time.Location {
	v := reflect.Indirect(reflect.ValueOf(calendar))
	if v.Kind() != reflect.Struct {
		return nil
	}
	field := v.FieldByName("Locations")
	if !field.IsValid() {
		return nil
	}
	if locations, _ := reflect.TypeAssert[[]*time.Location](field); len(locations) > 0 {
		return locations[0]
	}
	return nil
}
