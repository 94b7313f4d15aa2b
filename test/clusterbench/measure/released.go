//go:build released

package main

func (*measurement) unreleasedJobs() map[string]func() { return nil }

func isOrphaned(error) bool { return false }
