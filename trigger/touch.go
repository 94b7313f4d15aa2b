package trigger

// Touch is how a pool brings a trigger into the processor's cache before it needs it.
// Describe would do, but is too long for the processor to overlap several calls.
func (r *fixedRate) Touch() uint64 { return (*periodic)(r).touch() }

func (d *fixedDelay) Touch() uint64 { return (*periodic)(d).touch() }

func (p *periodic) touch() uint64 {
	if p.bounds != nil {
		return uint64(p.period) + uint64(p.bounds.end.Unix()) // They may be in two cache lines.
	}
	return uint64(p.period)
}

func (t *cron) Touch() uint64 { return uint64(t.schedule.Every()) }
