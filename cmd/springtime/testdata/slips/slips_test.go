package slips

import "github.com/springtime/springtime/scheduling"

type fake struct {
	_ scheduling.Scheduled `method:"Do" fixedRate:"often"`
}

func (*fake) Do() {}
