package redisstore

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/springtime/springtime/internal/migration"
)

// This file finds and fences the keys of format 1. Its scripts begin with a hash of rows, so they
// fail once that key holds a string. The hash itself is set aside under another name until it is empty.

const (
	// migrating stands in the format's key until the migration is over. No release before it can start on that.
	migrating = "being migrated to 2"
	// aside begins the name of a hash that has been set aside.
	aside = "format1:"
)

// migrationCommands are those that only the migration needs, as [redisStore.checkAllowed] takes them.
var migrationCommands = []string{"scan 0", "hscan KEY 0", "type KEY", "rename KEY KEY", "set KEY 0 NX", "unlink {" + formatKey + "}:nothing"}

func (s *redisStore) migrate(ctx context.Context) error {
	if err := s.checkAllowed(ctx, migrationCommands...); err != nil {
		return fmt.Errorf("the keys have format 1, and finding them all takes more rights until they are migrated: %w", err)
	}
	if err := migration.Run(ctx, oldKeys{s}); err != nil {
		return err
	}
	return s.changeFormat(ctx, migrating, strconv.Itoa(format))
}

var changeFormatScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[1], ARGV[2]) end
return {}`)

func (s *redisStore) changeFormat(ctx context.Context, from, to string) error {
	_, err := s.run(ctx, changeFormatScript, []string{formatKey}, from, to)
	return err
}

// oldKeys is the [migration.Source] of a store.
type oldKeys struct{ s *redisStore }

func oldKey(namespace, name string) string { return "{springtime:" + namespace + "}:" + name }

// hashKeys gives the key of a part's hash, and the one that it has once it is set aside.
func hashKeys(part migration.Part) []string {
	name := "rows"
	switch part.Kind {
	case migration.History:
		name = "history"
	case migration.Instances:
		name = "instances:rows:" + part.Name
	}
	return []string{oldKey(part.Namespace, name), oldKey(part.Namespace, aside+name)}
}

// indexKeys gives the sets that list a part's rows. They tell nothing that the rows do not.
func indexKeys(part migration.Part) (keys []string) {
	names := []string{"due", "history:order", "history:recorded"}
	if part.Kind == migration.Instances {
		names = nil
		for _, set := range []string{"keys", "failed", "due0", "due1", "due2", "due3"} {
			names = append(names, "instances:"+set+":"+part.Name)
		}
	}
	for _, name := range names {
		keys = append(keys, oldKey(part.Namespace, name))
	}
	return keys
}

func (o oldKeys) Now(ctx context.Context) (time.Time, error) {
	now, _, err := o.s.Peek(ctx, "", nil)
	return now, err
}

var hashKey = regexp.MustCompile(`(?s)^\{springtime:(.*?)\}:(rows|history|instances:rows:(.*))$`)

// Parts has to look at every key, since format 1 lists neither its namespaces nor its methods.
func (o oldKeys) Parts(ctx context.Context) ([]migration.Part, error) {
	var mu sync.Mutex
	parts := map[migration.Part]bool{}
	err := o.eachServer(ctx, func(ctx context.Context, server redis.Cmdable) error {
		keys := server.Scan(ctx, 0, "{springtime:*", 1000).Iterator()
		for keys.Next(ctx) {
			match := hashKey.FindStringSubmatch(keys.Val())
			if match == nil {
				continue
			}
			mu.Lock()
			// A namespace that has only instances needs its tasks fenced too.
			parts[migration.Part{Kind: migration.Tasks, Namespace: match[1]}] = true
			switch match[2] {
			case "rows":
			case "history":
				parts[migration.Part{Kind: migration.History, Namespace: match[1]}] = true
			default:
				parts[migration.Part{Kind: migration.Instances, Namespace: match[1], Name: match[3]}] = true
			}
			mu.Unlock()
		}
		return keys.Err()
	})
	return slices.Collect(maps.Keys(parts)), err
}

// eachServer may call visit from several goroutines at once.
func (o oldKeys) eachServer(ctx context.Context, visit func(context.Context, redis.Cmdable) error) error {
	if cluster, ok := o.s.client.(interface {
		ForEachMaster(context.Context, func(context.Context, *redis.Client) error) error
	}); ok {
		return cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return visit(ctx, master) })
	}
	return visit(ctx, o.s.client)
}

var fenceScript = redis.NewScript(`
if redis.call('TYPE', KEYS[1]).ok == 'hash' then redis.call('RENAME', KEYS[1], KEYS[2]) end
redis.call('SETNX', KEYS[1], 'This keeps processes of format 1 out.')
redis.call('UNLINK', unpack(KEYS, 3))
return {}`)

func (o oldKeys) Fence(ctx context.Context) error {
	if err := o.s.changeFormat(ctx, "1", migrating); err != nil {
		return err
	}
	parts, err := o.Parts(ctx)
	if err != nil {
		return err
	}
	for _, part := range parts {
		switch part.Kind {
		case migration.Tasks:
			err = o.fenceNamespace(ctx, part)
		case migration.Instances:
			err = o.fence(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o oldKeys) fence(ctx context.Context, part migration.Part) error {
	_, err := o.s.run(ctx, fenceScript, append(hashKeys(part), indexKeys(part)...))
	return err
}

// fenceNamespace fences the tasks, and the methods that have a row among them. A method has no
// key of its own while it has no instance.
func (o oldKeys) fenceNamespace(ctx context.Context, tasks migration.Part) error {
	if err := o.fence(ctx, tasks); err != nil {
		return err
	}
	for page := (migration.Page{}); !page.Last; {
		var err error
		page, err = o.Read(ctx, tasks, page.Next, 100)
		if err != nil {
			return err
		}
		for _, row := range page.Tasks {
			method, ok := migration.MethodOf(row.Name)
			if !ok {
				continue
			}
			if err := o.fence(ctx, migration.Part{Kind: migration.Instances, Namespace: tasks.Namespace, Name: method}); err != nil {
				return err
			}
		}
	}
	return nil
}
