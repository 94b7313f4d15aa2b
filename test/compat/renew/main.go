// Command renew writes a folder of dumps in test/compat/testdata by running the last release.
// `make renew-compat` runs it from the folder test.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/springtime/springtime/test/compat"
	"github.com/springtime/springtime/test/compat/released"
	"github.com/springtime/springtime/test/servers"
)

const testdata = "compat/testdata"

func main() {
	log.SetFlags(0)
	rows := flag.Bool("rows", false, "write the dumps with the springtime that this program was built with")
	flag.Parse()
	renew := runOnRelease
	if *rows {
		renew = writeDumps
	}
	dir := compat.Must(os.MkdirTemp("", "springtime-compat-"))
	err := renew(context.Background(), dir)
	_ = os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
}

// runOnRelease has a build of this command against the release write the dumps.
func runOnRelease(ctx context.Context, dir string) error {
	tree, err := released.Extract(ctx, dir)
	if err != nil {
		return err
	}
	program, err := tree.Build(ctx, "compat/renew")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, "-rows")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func writeDumps(ctx context.Context, dir string) error {
	for _, engine := range compat.Engines() {
		if err := writeDump(ctx, engine, dir); err != nil {
			return err
		}
	}
	return nil
}

func writeDump(ctx context.Context, engine compat.Engine, place string) error {
	starts := map[compat.Engine]func() (*servers.Server, error){
		compat.Postgres: servers.Postgres, compat.River: servers.Postgres, compat.MySQL: servers.MySQL, compat.Redis: servers.Redis,
	}
	if start, ok := starts[engine]; ok {
		server, err := start()
		if err != nil {
			return err
		}
		defer server.Close()
		place = server.URL
	}
	d := compat.NewDatabase(ctx, engine, place, 0)
	defer d.Close()
	text, reports := record(ctx, d)
	write(engine.DumpFile(), []byte(text))
	write(engine.ReportsFile(), append(compat.Must(json.MarshalIndent(reports, "", "\t")), '\n'))
	return nil
}

func write(name string, data []byte) {
	path := filepath.Join(testdata, released.Commit, name)
	compat.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	compat.Check(os.WriteFile(path, data, 0o644))
	log.Println("wrote", path)
}
