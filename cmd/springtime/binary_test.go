package main

import (
	"encoding/json"
	"errors"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/internal/declare/source/sourcetest"
)

// A user has the built command, and a module outside the checkout.
type user struct{ binary, dir string }

func (u user) exec(t *testing.T, program string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = u.dir, &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (u user) springtime(t *testing.T, args ...string) outcome {
	t.Helper()
	return u.exec(t, u.binary, args...)
}

func (u user) read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(u.dir, file))
	require.NoError(t, err)
	return string(text)
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func TestBinary(t *testing.T) {
	u := user{binary: filepath.Join(t.TempDir(), "springtime.exe")}
	require.Equal(t, outcome{}, u.exec(t, "go", "build", "-buildvcs=false", "-o", u.binary, "."))
	u.dir = sourcetest.Module(t, "testdata")
	for name, test := range map[string]func(*testing.T){
		"vet agrees with Start":   u.vetAgreesWithStart,
		"vet sees importers":      u.vetSeesImporters,
		"vet fixes":               u.vetFixes,
		"vet passes the examples": u.vetPassesTheExamples,
		"vettool":                 u.vettool,
		"list":                    u.list,
		"list agrees with Start":  u.listAgreesWithStart,
		"packages that fail":      u.packagesThatFail,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (u user) vetAgreesWithStart(t *testing.T) {
	started := u.exec(t, "go", "run", "./wrong")
	require.Zero(t, started.code, started.stderr)
	// Where Start names the call, vet points at it.
	prefix := regexp.MustCompile(`(?m)^postprocessor: (Register, argument \d+: |Provide: )?`)
	// The registrar names the task, and vet its method.
	named := regexp.MustCompile(`(?m)^registrar: task "\w+"`)
	want := lines(named.ReplaceAllString(prefix.ReplaceAllString(started.stdout, ""), "Batches.Do"))
	require.Greater(t, len(want), 25)

	got := u.springtime(t, "vet", "./wrong", "--json")
	assert.Equal(t, exitFindings, got.code)
	var findings []finding
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &findings))
	var messages []string
	for _, f := range findings {
		messages = append(messages, f.Message)
	}
	assert.ElementsMatch(t, want, messages)
}

func (u user) vetSeesImporters(t *testing.T) {
	renamed := outcome{code: exitFindings, stderr: filepath.FromSlash("renamed/jobs/jobs.go") +
		`:6:26: Reports.Nightly: method "Nightly": no such method; add it, or name another` + "\n"}
	assert.Equal(t, renamed, u.springtime(t, "vet", "./shop/...", "./renamed/cmd", "./renamed/library"))

	// Without their programs, nothing hands over the one type or includes the other.
	got := lines(u.springtime(t, "vet", "./renamed/jobs", "./shop/cmd/api").stderr)
	require.Len(t, got, 2)
	assert.Contains(t, got[0], "no such method; add it, or name another (if Reports is only to be embedded")
	assert.Contains(t, got[1], "Reports: it is given to dig's own Provide")
}

func (u user) vetFixes(t *testing.T) {
	got := u.springtime(t, "vet", "-fix", "./slips")
	assert.Equal(t, exitFindings, got.code)
	assert.Equal(t, u.read(t, "slips/slips.go.golden"), u.read(t, "slips/slips.go"))
	assert.Contains(t, got.stderr, `slips.go:6: fixed: Replace "corn" with "cron"`)
	left := slices.DeleteFunc(lines(got.stderr), func(line string) bool { return strings.Contains(line, ": fixed: ") })
	require.Len(t, left, 2)
	assert.Contains(t, left[0], "hour 25")
	assert.Contains(t, left[1], "slips_test.go:6:")

	assert.Equal(t, left[:1], lines(u.springtime(t, "vet", "-test=false", "./slips").stderr))
}

func (u user) vetPassesTheExamples(t *testing.T) {
	u.dir = sourcetest.Root(t)
	assert.Equal(t, outcome{stdout: "[]\n"}, u.springtime(t, "vet", "-json", "./examples/..."))
}

func (u user) vettool(t *testing.T) {
	got := u.exec(t, "go", "vet", "-vettool="+u.binary, "./shop/...", "./renamed/...")
	assert.Equal(t, 1, got.code)
	found := slices.DeleteFunc(lines(got.stderr), func(line string) bool { return strings.HasPrefix(line, "#") })
	require.Len(t, found, 1, got.stderr)
	assert.Contains(t, found[0], `main.go:8:47: Reports.Nightly: method "Nightly": no such method; add it, or name another `+
		`(at example.com/app/renamed/jobs/jobs.go:6)`)

	if version.Compare(runtime.Version(), "go1.26") < 0 {
		return // go vet has no -fix
	}
	require.NoError(t, os.CopyFS(filepath.Join(u.dir, "copied"), os.DirFS("testdata/slips")))
	require.Zero(t, u.exec(t, "go", "vet", "-vettool="+u.binary, "-fix", "./copied").code)
	assert.Contains(t, u.read(t, "copied/slips.go"), `"method:\"Nightly\" fixedRate:\"5s\""`)
}

func (u user) list(t *testing.T) {
	want := outcome{stdout: `TASK                    SCHEDULE                           POSITION                    FIRES
Reports.Poll            fixedDelay 5s, initialDelay 1s     shop/base/base.go:6         5s after each run ends
Reports.Build           cron ${reports.cron:0 30 2 * * *}  shop/reports/reports.go:11  at 02:30 every day (Europe/Berlin)
Reports.Build#2         fixedRate ${reports.rate}          shop/reports/reports.go:12  when a property says
"old\treport"           cron -                             shop/reports/reports.go:13  never: it is disabled
Reports.ScheduledTasks                                     shop/reports/reports.go:22  may add tasks in code
`}
	got := u.springtime(t, "list", "./shop/...", "./renamed/library")
	got.stdout = regexp.MustCompile(`\\(base|reports)`).ReplaceAllString(got.stdout, "/$1")
	assert.Equal(t, want, got)

	got = u.springtime(t, "list", "./renamed/cmd")
	assert.Equal(t, exitFindings, got.code)
	assert.Contains(t, got.stdout, `invalid: method "Nightly": no such method`)

	got = u.springtime(t, "list", "./wrong")
	assert.Regexp(t, `(?m)^Batches.Take +instances of \[\]main.Tags .* when each of its instances says$`, got.stdout)
	assert.Regexp(t, `(?m)^lost +after nothing at all, shards 3 .* after each success of nothing at all$`, got.stdout)

	assert.Equal(t, outcome{stdout: "[]\n"}, u.springtime(t, "list", "-json", "./broken"))
}

func (u user) listAgreesWithStart(t *testing.T) {
	got := u.springtime(t, "list", "./shop/cmd/worker", "--json")
	var tasks []task
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &tasks), got.stderr)
	require.Len(t, tasks, 5)
	assert.Equal(t, task{
		Name: "Reports.Build", Type: "example.com/app/shop/reports.Reports", State: scheduled,
		Words: "at 02:30 every day", Zone: "Europe/Berlin",
		Tag:   map[string]string{"method": "Build", "cron": "${reports.cron:0 30 2 * * *}", "zone": "europe/berlin"},
		place: place{filepath.Join(u.dir, "shop", "reports", "reports.go"), 11, 2},
	}, tasks[1])

	cmd := exec.CommandContext(t.Context(), "go", "run", "./shop/cmd/worker")
	cmd.Dir, cmd.Env = u.dir, append(os.Environ(), "REPORTS_RATE=1s")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.ElementsMatch(t, lines(string(out)), []string{tasks[0].Name, tasks[1].Name, tasks[2].Name, tasks[3].Name})
}

func (u user) packagesThatFail(t *testing.T) {
	for says, args := range map[string][]string{
		"cannot use \"text\"": {"vet", "-tags", "broken", "./broken"},
		"nowhere":             {"list", "./nowhere"},
		"matches no packages": {"vet", "example.com/app/nowhere/..."},
	} {
		got := u.springtime(t, args...)
		assert.Equal(t, exitFindings, got.code, args)
		assert.Contains(t, got.stderr, says)
	}
	assert.Equal(t, exitUsage, u.springtime(t, "vet", "-bogus").code)
}
