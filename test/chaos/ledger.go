package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A kind is what an entry tells of.
type kind string

// What workers note.
const (
	ready     kind = "ready"
	began     kind = "began"
	cancelled kind = "cancelled"
	ended     kind = "ended"
	skewed    kind = "skewed clock" // the scheduler read a wall clock that is wrong
)

// What the parent notes. A fault with no process hits them all.
const (
	terminated kind = "SIGTERM"
	killed     kind = "SIGKILL"
	frozen     kind = "SIGSTOP"
	outage     kind = "store down"
	cut        kind = "long cut"
	hung       kind = "hung link"
	blip       kind = "short cut"
	calm       kind = "calm" // no fault follows
)

// A process is one life of a worker; lives count from 1.
type process struct{ Worker, Life int }

func (p process) String() string { return fmt.Sprintf("worker%d.%d", p.Worker, p.Life) }

// An entry is a line of the ledger. At and Until are the host's real time.
type entry struct {
	At      time.Time
	Kind    kind
	Process process   `json:",omitzero"`
	Until   time.Time `json:",omitzero"` // when a fault was over

	Run       int64     `json:",omitzero"` // numbers the runs of a process
	Task      string    `json:",omitzero"`
	Scheduled time.Time `json:",omitzero"`
	Token     int64     `json:",omitzero"`
	Completed bool      `json:",omitzero"` // the run that ended did all its work
}

// A journal is one process's file of the ledger. An entry is one unbuffered write, so
// it outlives a SIGKILL, and no process can hold up another's.
type journal struct{ file *os.File }

func openJournal(dir, name string) (journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, name+".jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	return journal{file}, err
}

func (j journal) note(e entry) {
	if e.At.IsZero() {
		e.At = time.Now()
	}
	// The check then fails too, on what is missing.
	if err := json.NewEncoder(j.file).Encode(e); err != nil {
		log.Printf("writing the ledger: %v", err)
	}
}

// A reader follows the journals in a directory.
type reader struct {
	dir     string
	offsets map[string]int
	entries []entry
}

// read gives all the entries so far, in the order of time.
func (r *reader) read() ([]entry, error) {
	files, err := os.ReadDir(r.dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".jsonl" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(r.dir, file.Name()))
		if err != nil {
			return nil, err
		}
		whole := bytes.LastIndexByte(data, '\n') + 1
		for line := range bytes.Lines(data[r.offsets[file.Name()]:whole]) {
			var e entry
			if err := json.Unmarshal(line, &e); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name(), err)
			}
			r.entries = append(r.entries, e)
		}
		r.offsets[file.Name()] = whole
	}
	slices.SortStableFunc(r.entries, func(a, b entry) int { return a.At.Compare(b.At) })
	return r.entries, nil
}
