package repotest

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/springtime/springtime"

const program = `package main

import (
	"context"
	"fmt"

	"github.com/springtime/springtime/postprocessor"
	"github.com/springtime/springtime/scheduling"
	"go.uber.org/dig"
)

type Job struct {
	_    scheduling.Scheduled "method:\"Run\" initialDelay:\"1ms\""
	stop func()
}

func (j *Job) Run() { fmt.Print("it ran"); j.stop() }

func main() {
	ctx, stop := context.WithCancel(context.Background())
	pp := postprocessor.New(dig.New())
	if err := pp.Provide(func() *Job { return &Job{stop: stop} }); err != nil {
		panic(err)
	}
	if err := pp.Run(ctx); err != nil {
		panic(err)
	}
}
`

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%v\n%s", args, &stderr)
	return strings.TrimSpace(string(out))
}

func TestAnotherModuleGetsUsFromAGitURL(t *testing.T) {
	work, err := filepath.Abs(root)
	require.NoError(t, err)
	origin, user := t.TempDir(), t.TempDir()
	downloaded := filepath.Join(run(t, user, "go", "env", "GOMODCACHE"), "cache", "download")
	for key, value := range map[string]string{
		"GOPRIVATE": module, "GOFLAGS": "-modcacherw", "GOSUMDB": "off", "GOMODCACHE": t.TempDir(),
		"GOPROXY":          "file://" + filepath.ToSlash(downloaded) + "," + run(t, user, "go", "env", "GOPROXY"),
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module,
	} {
		t.Setenv(key, value)
	}
	run(t, origin, "git", "init", "-q", "-b", "main")
	run(t, origin, "git", "--work-tree", work, "add", ".")
	run(t, origin, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Snapshot", "--no-gpg-sign")

	require.NoError(t, os.WriteFile(filepath.Join(user, "main.go"), []byte(program), 0o600))
	run(t, user, "go", "mod", "init", "example.com/user")
	run(t, user, "go", "get", module+"/postprocessor@main")
	run(t, user, "go", "build", "-o", "user")
	assert.Equal(t, "it ran", run(t, user, "./user"))

	info, err := buildinfo.ReadFile(filepath.Join(user, "user"))
	require.NoError(t, err)
	for _, linked := range info.Deps {
		assert.Contains(t, []string{module, "go.uber.org/dig", "github.com/robfig/cron/v3"}, linked.Path)
	}

	t.Setenv("GOBIN", user)
	run(t, user, "go", "install", module+"/cmd/springtime@main")
	assert.Contains(t, run(t, user, "./springtime", "next", "@daily"), "00:00")
}
