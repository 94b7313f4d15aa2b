// Command renew writes the files in test/compat/testdata by running the last release.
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
	renew := renewAll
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

// renewAll writes the API, and has a build of this command against the release write the rest.
func renewAll(ctx context.Context, dir string) error {
	tree, err := released.Extract(ctx, dir)
	if err != nil {
		return err
	}
	write(compat.APIFile, compat.EncodeAPI(compat.Must(compat.PublicPackages(string(tree)))))

	cmd := exec.CommandContext(ctx, compat.Must(tree.Build(ctx, "compat/renew")), "-rows")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func writeDumps(ctx context.Context, dir string) error {
	postgres, err := servers.Postgres()
	if err != nil {
		return err
	}
	defer postgres.Close()
	redis, err := servers.Redis()
	if err != nil {
		return err
	}
	defer redis.Close()
	places := map[compat.Engine]string{compat.Postgres: postgres.URL, compat.River: postgres.URL, compat.Redis: redis.URL, compat.SQLite: dir}
	for _, engine := range compat.Engines() {
		dump, reports := record(ctx, compat.NewDatabase(ctx, engine, places[engine], 0))
		write(filepath.Join(released.Commit, engine.DumpFile()), []byte(dump))
		write(filepath.Join(released.Commit, engine.ReportsFile()), append(compat.Must(json.MarshalIndent(reports, "", "\t")), '\n'))
	}
	return nil
}

func write(name string, data []byte) {
	path := filepath.Join(testdata, name)
	compat.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	compat.Check(os.WriteFile(path, data, 0o644))
	log.Println("wrote", path)
}
