// Package compat guards the two promises in DEVELOPERS.md: the released API keeps
// working, and what the released code stored opens whole.
//
// Its tests compare today's code with files in testdata, which the command in the
// folder renew writes by running the release. That command is built against the release,
// so the files here that are not tests may use the released API only.
package compat

import (
	"archive/zip"
	"bytes"
	"errors"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// APIFile holds the types of the released packages, as Go export data.
const APIFile = "api.zip"

// PublicPackages gives the types of the packages that a user can import from the
// module in dir.
func PublicPackages(dir string, buildFlags ...string) ([]*types.Package, error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, BuildFlags: buildFlags, Mode: packages.NeedName | packages.NeedTypes}, "./...")
	var public []*types.Package
	for _, p := range loaded {
		if p.Name == "main" || slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			continue
		}
		for _, problem := range p.Errors {
			err = errors.Join(err, problem)
		}
		public = append(public, p.Types)
	}
	return public, err
}

// EncodeAPI gives an archive with the export data of each package, under its import path.
func EncodeAPI(all []*types.Package) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, p := range all {
		// With no file set, it records no path of this machine.
		Check(gcexportdata.Write(Must(archive.Create(p.Path())), nil, p))
	}
	Check(archive.Close())
	return data.Bytes()
}

// readAPI gives the packages in a file that holds the result of EncodeAPI.
func readAPI(path string) (all []*types.Package) {
	archive := Must(zip.OpenReader(path))
	defer archive.Close()
	files, imports := token.NewFileSet(), map[string]*types.Package{}
	for _, file := range archive.File {
		all = append(all, Must(gcexportdata.Read(Must(file.Open()), files, imports, file.Name)))
	}
	return all
}
