package zone

import (
	"os"
	"strings"
	"time"
)

// Host gives the local zone under a name by which another host can load it. Without TZ, package time
// calls it only "Local". If the system does not name it either, Host gives the local zone as it is.
func Host() *time.Location {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	listed, _ := os.ReadFile("/etc/timezone")
	for _, name := range []string{time.Local.String(), linked, string(listed), "UTC"} {
		if named, err := Parse(name); err == nil && named != time.Local && Offsets(named) == Offsets(time.Local) {
			return named
		}
	}
	return time.Local
}
