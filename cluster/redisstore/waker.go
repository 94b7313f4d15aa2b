package redisstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/cluster/store"
)

var _ store.Waker = (*redisStore)(nil)

// channel is shared by all of a server's databases. A signal from another one costs only a claim that finds nothing.
func channel(namespace string) string { return key(namespace, "signals") }

var signalScript = redis.NewScript(`
for i = 2, #ARGV do redis.call('PUBLISH', ARGV[1], ARGV[i]) end
return {}`)

func (s *redisStore) Signal(ctx context.Context, namespace string, tx store.Tx, signals []store.Signal) error {
	if tx != nil {
		return errTransaction
	}
	args := []string{channel(namespace)}
	for _, signal := range signals {
		args = append(args, signal.String())
	}
	_, err := s.run(ctx, signalScript, keys(namespace), args...)
	return err
}

// Listen has a connection of its own, which go-redis does not count against the client's PoolSize.
func (s *redisStore) Listen(ctx context.Context, namespace string, heard func(store.Signal)) error {
	if _, isRing := s.client.(*redis.Ring); isRing { // Its Subscribe panics while the server is down.
		return fmt.Errorf("redisstore: %w: a Ring cannot listen; pass a client of the one server", errors.ErrUnsupported)
	}
	subscription := s.client.Subscribe(ctx, channel(namespace))
	defer subscription.Close()
	// A wait for a message does not notice the end of its context.
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for {
		message, err := subscription.ReceiveMessage(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case redis.HasErrorPrefix(err, "NOPERM"):
			return fmt.Errorf("redisstore: %w: %w; add +subscribe +publish &{springtime:* to its ACL", errors.ErrUnsupported, err)
		case err != nil:
			return fmt.Errorf("redisstore: %w", err)
		}
		if signal, ok := store.ParseSignal(message.Payload); ok {
			heard(signal)
		}
	}
}
