// Package servers starts throw-away PostgreSQL, PgBouncer, MariaDB, MySQL and Redis
// servers on loopback, from the installed binaries.
package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// A MissingError is a program that is not installed.
type MissingError struct {
	Program, Package string
	// Instead says how to get a program that has no Debian package. CI may lack it.
	Instead string
}

func (e *MissingError) Error() string {
	if e.Package == "" {
		return fmt.Sprintf("%s is not installed (%s)", e.Program, e.Instead)
	}
	return fmt.Sprintf("%s is not installed (on Debian: apt-get install %s)", e.Program, e.Package)
}

// Find gives the path of a program, which Debian may keep off the PATH.
func Find(program, debianPackage string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return path, nil
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/", "/usr/sbin/"} {
		if found, _ := filepath.Glob(pattern + program); len(found) > 0 {
			return slices.Max(found), nil
		}
	}
	return "", &MissingError{Program: program, Package: debianPackage}
}

// Need fails the test on an error. If a program is missing it skips instead, except
// for one of Debian's under CI=true, and notes it in the file that `make test` prints.
func Need(t testing.TB, err error) {
	t.Helper()
	if missing := (*MissingError)(nil); errors.As(err, &missing) && (os.Getenv("CI") != "true" || missing.Package == "") {
		if log, err := os.OpenFile(os.Getenv("SPRINGTIME_SKIPS"), os.O_APPEND|os.O_WRONLY, 0); err == nil {
			fmt.Fprintf(log, "SKIPPED: the tests that need it, because %v\n", missing)
			log.Close()
		}
		t.Skip("SKIPPED:", missing)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// For starts a server that lasts as long as the test.
func For(t testing.TB, start func() (*Server, error)) *Server {
	t.Helper()
	s, err := start()
	Need(t, err)
	t.Cleanup(s.Close)
	return s
}

// A Server is a process with a directory of its own.
type Server struct {
	// Addr is its host and port, and URL what its clients take.
	Addr, URL string

	dir     string
	port    string
	release func() // frees the port
	owner   *syscall.Credential
	args    []string
	halt    syscall.Signal // ends it and its children at once
	ready   func() error
	cmd     *exec.Cmd
}

func newServer() (*Server, error) {
	port, release, err := ReservePort()
	if err != nil {
		return nil, err
	}
	s := &Server{Addr: "127.0.0.1:" + port, port: port, release: release, halt: syscall.SIGKILL}
	if s.dir, err = os.MkdirTemp("", "springtime-server-"); err != nil || os.Geteuid() != 0 {
		return s, err
	}
	// PostgreSQL and PgBouncer refuse to run as root.
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return s, os.Chown(s.dir, uid, gid)
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// Start starts a stopped server again, on the same port and data.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(s.args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd = cmd
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = s.ready(); err == nil {
			return nil
		}
	}
	output, _ := os.ReadFile(log.Name())
	return fmt.Errorf("%s did not start: %w\n%s", s.args[0], err, output)
}

// Stop ends the server as a crash would, and keeps its data.
func (s *Server) Stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(s.halt)
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Close ends the server and removes its data.
func (s *Server) Close() {
	s.Stop()
	s.release()
	_ = os.RemoveAll(s.dir)
}

func (s *Server) launch() (*Server, error) {
	if err := s.Start(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}
