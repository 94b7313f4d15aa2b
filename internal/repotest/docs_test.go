package repotest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

// files gives the contents of the repository's files with that ending, by path.
func files(t *testing.T, ending string) map[string]string {
	found, repo := map[string]string{}, os.DirFS(root)
	require.NoError(t, fs.WalkDir(repo, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (d.Name() == ".git" || d.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(name, ending):
			content, err := fs.ReadFile(repo, name)
			found[name] = string(content)
			return err
		}
		return nil
	}))
	require.NotEmpty(t, found)
	return found
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestEveryGoSnippetIsFromACompiledFile(t *testing.T) {
	var sources []string
	for _, source := range files(t, ".go") {
		sources = append(sources, squeeze(source))
	}
	for name, page := range files(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(page, -1) {
			snippet := squeeze(block[1])
			assert.True(t, slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, snippet) }),
				"%s: no Go file has\n%s", name, block[1])
		}
	}
}

func TestEveryPageIsInAnIndex(t *testing.T) {
	pages := files(t, ".md")
	for name := range pages {
		switch {
		case strings.HasPrefix(name, "docs/contributing/"):
			assert.True(t, strings.Contains(pages["DEVELOPERS.md"], "("+name+")"), "DEVELOPERS.md does not link to %s", name)
		case strings.HasPrefix(name, "docs/") && name != "docs/README.md":
			link := "(" + strings.TrimPrefix(name, "docs/") + ")"
			assert.True(t, strings.Contains(pages["docs/README.md"], link), "docs/README.md does not link to %s", name)
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for name, page := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(prose, -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			_, err := os.Stat(path.Join(root, target))
			assert.NoError(t, err, name)
			if link[2] != "" {
				assert.Regexp(t, `(?im)^#+ `+strings.ReplaceAll(link[2], "-", `\W+`)+`$`, pages[target], "%s links to %s", name, link[0])
			}
		}
	}
}
