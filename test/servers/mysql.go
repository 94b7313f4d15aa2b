package servers

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"time"
)

// MariaDB starts MariaDB with its default durability. The URL is a data source name
// of github.com/go-sql-driver/mysql, with no parameters, for the database springtime.
func MariaDB() (*Server, error) {
	install, err := Find("mariadb-install-db", "mariadb-server")
	if err != nil {
		return nil, err
	}
	program, err := Find("mariadbd", "mariadb-server")
	if err != nil {
		return nil, err
	}
	return startMySQL(
		[]string{install, "--no-defaults", "--auth-root-authentication-method=normal", "--skip-test-db"},
		[]string{program, "--no-defaults"})
}

// MySQL starts Oracle's MySQL, as [MariaDB] does. Debian has none, so the program is
// the one that the variable MYSQLD names, or else mysqld on the PATH.
func MySQL() (*Server, error) {
	program, err := exec.LookPath(cmp.Or(os.Getenv("MYSQLD"), "mysqld"))
	if version, _ := exec.Command(program, "--version").Output(); err != nil || bytes.Contains(version, []byte("MariaDB")) {
		return nil, &MissingError{Program: "MySQL", Instead: "install mysql-server from conda-forge, and set MYSQLD to its mysqld"}
	}
	return startMySQL(
		[]string{program, "--no-defaults", "--initialize-insecure"},
		[]string{program, "--no-defaults", "--mysqlx=off", "--performance-schema=off"})
}

func startMySQL(install, serve []string) (*Server, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	s, err := newServer()
	if err != nil {
		return nil, err
	}
	s.owner = nil // The program may be in a home directory, which only its owner can read.
	common := []string{"--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir, "--user=" + me.Username}
	if output, err := s.command(slices.Concat(install, common)...).CombinedOutput(); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w\n%s", install[0], err, output)
	}
	script := filepath.Join(s.dir, "init.sql")
	if err := os.WriteFile(script, []byte("CREATE DATABASE IF NOT EXISTS springtime;\n"), 0o644); err != nil {
		s.Close()
		return nil, err
	}
	s.URL = "root@tcp(" + s.Addr + ")/springtime"
	s.args = slices.Concat(serve, common, []string{
		"--bind-address=127.0.0.1", "--port=" + s.port, "--socket=" + filepath.Join(s.dir, "socket"),
		"--init-file=" + script, "--max-connections=500",
	})
	s.ready = s.greets
	return s.launch()
}

// greets waits for the server's first packet. With a driver, every module that imports
// this package would require it.
func (s *Server) greets() error {
	conn, err := net.Dial("tcp", s.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, err = io.ReadFull(conn, make([]byte, 5))
	return err
}
