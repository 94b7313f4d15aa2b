package migration

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/engine/format1"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/trigger"
)

// scheduleJSON is a stored schedule.
type scheduleJSON struct {
	// Kind is as [format1.Kind] gives it, and may end with the task's shards and followers:
	// "cron?calendar=nyse#follower=post&shards=".
	Kind         string          `json:"kind"`
	Expression   string          `json:"expression"`
	Zone         string          `json:"zone"`
	FollowClock  bool            `json:"followClock"`
	Period       time.Duration   `json:"period"`
	InitialDelay time.Duration   `json:"initialDelay"`
	At           stored.Stamp    `json:"at"`
	Misfire      trigger.Misfire `json:"misfire"`
	FromStart    bool            `json:"fromStart"`
}

func (j *scheduleJSON) declaration() (stored.Declaration, error) {
	kind, query, _ := strings.Cut(j.Kind, "#")
	if kind == "" {
		return stored.Declaration{}, errors.New("its schedule has no kind")
	}
	s := stored.Schedule{
		Expression: j.Expression, Zone: stored.Zone{ZoneName: j.Zone}, FollowClock: j.FollowClock,
		Period: j.Period, InitialDelay: j.InitialDelay, At: j.At, Misfire: j.Misfire, FromStart: j.FromStart,
	}
	kindErr := format1.SetKind(&s, kind)
	marks, err := url.ParseQuery(query)
	return stored.Declaration{Schedule: s, Sharded: marks.Has("shards"), Followers: marks["follower"]}, errors.Join(kindErr, err)
}

// schedule gives nil for nil.
func (j *scheduleJSON) schedule() (*stored.Schedule, error) {
	if j == nil {
		return nil, nil
	}
	d, err := j.declaration()
	return &d.Schedule, err
}
