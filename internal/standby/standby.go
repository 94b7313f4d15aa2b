// Package standby lets the post-processor start a registrar that is to schedule nothing,
// as under scheduling.enabled=false. Such a registrar is healthy, and its tasks stay new.
package standby

import "context"

type key struct{}

// Ask marks the context for the registrar's Start.
func Ask(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Asked reports whether ctx is marked.
func Asked(ctx context.Context) bool { return ctx.Value(key{}) != nil }
