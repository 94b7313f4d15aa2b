// Package released builds this module's programs against the last release of springtime, and runs a replica of it.
package released

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	// Commit is the last release. DEVELOPERS.md says what to do when it changes.
	Commit = "e88b4ff"
	// Module is the path of the published module.
	Module = "github.com/springtime/springtime"
)

// A Tree is a folder with the source of the last release.
type Tree string

// Extract copies the release from git's history into a new folder under dir. The
// working directory must be within the test module.
func Extract(ctx context.Context, dir string) (Tree, error) {
	root, err := run(ctx, "go", "list", "-m", "-f", "{{.Dir}}", Module)
	if err != nil {
		return "", err
	}
	tree, archive := filepath.Join(dir, "released"), filepath.Join(dir, "released.tar")
	if _, err := run(ctx, "git", "-C", root, "archive", "--prefix", "released/", "--output", archive, Commit); err != nil {
		return "", fmt.Errorf("this needs git, and a clone whose history has the released commit %s (in a shallow one, run `git fetch --unshallow`): %w", Commit, err)
	}
	_, err = run(ctx, "tar", "-xf", archive, "-C", dir)
	return Tree(tree), err
}

// Build compiles today's source of a command of the test module against the release,
// and gives the program's path. So the command may use only the API that both have, except in files
// that the build tag "released" leaves out.
func (t Tree) Build(ctx context.Context, command string) (string, error) {
	current, err := run(ctx, "go", "env", "GOMOD")
	if err != nil {
		return "", err
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(current), name))
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(string(t)+"."+name, text, 0o644); err != nil {
			return "", err
		}
	}
	modfile, program := string(t)+".go.mod", string(t)+"."+filepath.Base(command)
	if _, err := run(ctx, "go", "mod", "edit", "-replace", Module+"="+string(t), modfile); err != nil {
		return "", err
	}
	_, err = run(ctx, "go", "build", "-modfile", modfile, "-mod", "mod", "-buildvcs=false", "-tags", "released", "-o", program, Module+"/test/"+command)
	return program, err
}

func run(ctx context.Context, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", args[0], args[1], err, complaint.String())
	}
	return strings.TrimSpace(string(output)), nil
}
