package servers

import (
	"fmt"
	"os"
	"os/exec"
)

// Snapshot copies a stopped server's files to a new folder, as a snapshot of its disk would.
func (s *Server) Snapshot(folder string) error { return copyFolder(s.dir, folder) }

// Restore replaces a stopped server's files with those of a snapshot.
func (s *Server) Restore(folder string) error {
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	return copyFolder(folder, s.dir)
}

// copyFolder keeps owners and modes, which PostgreSQL checks and os.CopyFS does not keep.
func copyFolder(from, to string) error {
	if output, err := exec.Command("cp", "-a", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("cp: %w\n%s", err, output)
	}
	return nil
}
