// Package instance has the rules of one instance, which the pool and the cluster share, and
// what passes between a scheduling.Instances field, the registrar and a scheduler.
//
// An instance is a [plan.State] of its own. A Put writes only its [Definition], without
// reading the rest, so that a store can do it in one statement of the caller's transaction.
// [NewStep] then brings the state into line with the definition, whenever it is next looked at.
//
// To the registrar and to a scheduler, the method is a scheduling.Task whose trigger is a
// [Method]. Its future is also a [Set].
package instance
