package trigger

// Touch is how a pool brings a trigger into the processor's cache before it needs it.
// Describe would do, but is too long for the processor to overlap several calls.
func (r *fixedRate) Touch() uint64 { return uint64(r.period) }

func (d *fixedDelay) Touch() uint64 { return uint64(d.period) }

func (t *cron) Touch() uint64 { return uint64(t.schedule.Every()) }
