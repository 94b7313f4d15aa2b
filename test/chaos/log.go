package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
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
	asked     kind = "asked"        // the store has a put or a backfill
	reported  kind = "reported"     // the scheduler told its hooks of an error outside any run
	skewed    kind = "skewed-clock" // the scheduler read a wall clock that is wrong
	poisoned  kind = "poison"       // a job is about to kill its process
)

// What the parent notes. A fault with no process hits them all.
const (
	terminated kind = "SIGTERM"
	killed     kind = "SIGKILL"
	frozen     kind = "SIGSTOP"
	shortCut   kind = "short-cut"
	longCut    kind = "long-cut"
	hung       kind = "hung-link"
	storeDown  kind = "store-down"
	readOnly   kind = "read-only"
	promoted   kind = "standby"
	failedOver kind = "sentinel"
	restored   kind = "restore"
	wiped      kind = "wipe"
	deployed   kind = "deploy"
	rolledBack kind = "rollback"
	faultsOver kind = "faults-over"
	// hiccup is a time in which the machine stood still. It is measured, and never injected.
	hiccup kind = "hiccup"
)

// A process is one start of a worker; starts count from 1.
type process struct {
	Worker, Start int
	// Old is set if it has the version of the application that a deploy replaces.
	Old bool `json:",omitzero"`
}

func (p process) String() string {
	if p.Old {
		return fmt.Sprintf("old%d.%d", p.Worker, p.Start)
	}
	return fmt.Sprintf("worker%d.%d", p.Worker, p.Start)
}

// An entry is a line of the log. Its times are the host's real time.
type entry struct {
	At      time.Time
	Kind    kind
	Process process `json:",omitzero"`

	// Until is when a fault was over. If it lost writes, they are those from LostFrom on.
	Until, LostFrom time.Time `json:",omitzero"`

	Run       int64     `json:",omitzero"` // numbers the runs of a process
	Task      string    `json:",omitzero"`
	Scheduled time.Time `json:",omitzero"`
	Token     int64     `json:",omitzero"`
	Completed bool      `json:",omitzero"` // the run that ended did all its work
	Error     string    `json:",omitzero"`
}

// A logFile is one process's part of the log. An entry is one unbuffered write, so it
// outlives a SIGKILL, and no process can hold up another's.
type logFile struct{ file *os.File }

func openLogFile(dir, name string) (logFile, error) {
	file, err := os.OpenFile(filepath.Join(dir, name+".jsonl"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	return logFile{file}, err
}

func (l logFile) note(e entry) {
	if e.At.IsZero() {
		e.At = time.Now()
	}
	// The check then fails too, on what is missing.
	if err := json.NewEncoder(l.file).Encode(e); err != nil {
		log.Printf("writing the log: %v", err)
	}
}

// A reader follows the log files in a directory.
type reader struct {
	dir     string
	offsets map[string]int64
}

// read gives the entries that are new since the last call.
func (r *reader) read() (entries []entry, err error) {
	files, err := os.ReadDir(r.dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".jsonl" {
			continue
		}
		lines, err := r.newLines(file.Name())
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			var e entry
			if err := json.Unmarshal(line, &e); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name(), err)
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// newLines leaves a line that is still being written for the next call.
func (r *reader) newLines(name string) ([]byte, error) {
	file, err := os.Open(filepath.Join(r.dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, r.offsets[name], math.MaxInt32))
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	r.offsets[name] += int64(len(whole))
	return whole, err
}
