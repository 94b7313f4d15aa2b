// Package plan is the state machine of one task or instance. It decides what runs next and what
// becomes of a run, for every scheduler.
//
// It has no I/O, lock, encoding, clock or randomness. A scheduler keeps a [State] wherever it likes,
// wraps it in a [Step] with the time and the task's [Rules], calls a transition, and
// then stores the state and passes on the step's records and events. A step that could
// not be stored is thrown away, and made again on a fresh state.
//
// # Terms
//
// An occurrence is a time that the trigger gave. A turn is work that is open: an
// occurrence that has begun, or a run that was asked for. An attempt is one call of the
// task for a turn, and a claim is the right to make it.
//
//	                      Claim                      Finish
//	pending occurrence ───────────► claimed turn ───────────► over: the trigger is asked
//	RunNow, Retry, …   ─► waiting turn ─┘ ▲    │
//	                           ▲ └────────┘    │ a failure with retries left,
//	                           └───────────────┘ or a run that was cut off
package plan
