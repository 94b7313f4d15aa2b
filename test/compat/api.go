// Package compat guards the two promises in DEVELOPERS.md: the released API keeps
// working, and what the released code stored opens whole.
//
// Its tests compare today's code with files in testdata, which the command in the
// folder renew writes by running the release. That command is built against the release,
// so the files here that are not tests may use the released API only.
package compat

import (
	"errors"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// APIFile holds the types of the released packages, as Go export data.
const APIFile = "api.export"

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
