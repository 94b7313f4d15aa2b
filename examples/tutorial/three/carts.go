package main

import (
	"context"
	"log"
	"time"

	"github.com/springtime/springtime/scheduling"
	"github.com/springtime/springtime/trigger"
)

type Cart struct{ Customer string }

type Carts struct {
	Reminders scheduling.Instances[Cart] `method:"Remind" retries:"3"`
}

func (c *Carts) Abandoned(ctx context.Context, customer string) error {
	later, err := trigger.At(time.Now().Add(10 * time.Second))
	if err != nil {
		return err
	}
	return c.Reminders.Put(ctx, customer, later, Cart{Customer: customer})
}

func (*Carts) Remind(_ context.Context, cart Cart) error {
	log.Println("remind", cart.Customer)
	return nil
}
