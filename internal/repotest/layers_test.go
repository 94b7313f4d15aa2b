package repotest

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// layers has the module's folders, from the bottom up. A package may import those of its own layer
// and of lower ones. It belongs where its nearest folder is listed.
func layers() [][]string {
	return [][]string{
		// Reading times and names, which needs nothing else.
		{"internal/times", "internal/declare/nearest", "internal/declare/placeholder"},
		{"trigger"},
		{"internal/times/schedule"},
		// The rules, and the parts of any scheduler.
		{"internal/plan"},
		{"internal/engine/hidden", "internal/engine/limit", "internal/engine/queue"},
		{"internal/declare/chain", "internal/engine/instance", "internal/engine/inside", "internal/engine/drain", "internal/engine/ctxjoin"},
		{"scheduling"},
		{"internal/engine/native"},
		{"registrar"},
		// Tags, and the source that has them.
		{"internal/declare"},
		{"postprocessor"},
		// The shared schedulers, of which the core knows nothing.
		{"cluster/store"},
		{"internal/engine"},
		{"internal/migration"},
		{"cluster"},
		{"cluster/memstore", "cluster/sqlstore", "cluster/redisstore", "cluster/storetest"},
		// All that is built on the library.
		{"internal/command/api"},
		{"contrib", "springtest"},
		{"internal/command"},
		{"cmd", "examples", "internal/repotest"},
	}
}

// layerOf gives -1 for a package that has no place.
func layerOf(pkg string) int {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		if i := slices.IndexFunc(layers(), func(layer []string) bool { return slices.Contains(layer, folder) }); i >= 0 {
			return i
		}
	}
	return -1
}

// layerFaults takes each package's imports from this module.
func layerFaults(imports map[string][]string) (faults []string) {
	for _, pkg := range slices.Sorted(maps.Keys(imports)) {
		if layerOf(pkg) < 0 {
			faults = append(faults, pkg+" is in no layer")
			continue
		}
		for _, imported := range imports[pkg] {
			if layerOf(imported) > layerOf(pkg) {
				faults = append(faults, pkg+" imports "+imported+", which is above it")
			}
		}
	}
	return faults
}

func TestNoPackageImportsUpwards(t *testing.T) {
	imports := map[string][]string{}
	for line := range strings.Lines(run(t, root, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		var own []string
		for _, name := range strings.Fields(line) {
			if pkg, ok := strings.CutPrefix(name, module+"/"); ok {
				own = append(own, pkg)
			}
		}
		imports[own[0]] = own[1:]
	}
	assert.Contains(t, imports["registrar"], "scheduling")
	assert.Empty(t, layerFaults(imports))
}

func TestAnUpwardImportAndAStrayPackageAreFaults(t *testing.T) {
	assert.Equal(t, []string{"internal/stray is in no layer", "scheduling imports internal/engine/stored, which is above it"},
		layerFaults(map[string][]string{"scheduling": {"internal/engine/queue", "internal/engine/stored"}, "internal/stray": nil}))
}

func TestOnlyThePostProcessorBringsInDig(t *testing.T) {
	assert.NotContains(t, strings.Fields(run(t, root, "go", "list", "-deps", "./registrar", "./cluster")), "go.uber.org/dig")
}
