package admin

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed page
var pageFiles embed.FS

// A page is one document, with its style and script inside so that it has no
// address to get wrong, and the policy that lets only those two run.
type page struct{ html, policy string }

// newPage joins the scripts into one module: the library, the controls, the views, and last the script that starts them.
func newPage() page {
	style := joinFiles("page/style/*.css")
	script := joinFiles("page/lib/*.js", "page/controls/*.js", "page/views/*.js", "page/start.js")
	fill := strings.NewReplacer("/*style*/", style, "/*script*/", script)
	return page{
		html: fill.Replace(joinFiles("page/page.html")),
		policy: "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
			"; require-trusted-types-for 'script'",
	}
}

// joinFiles cannot fail, because the patterns are constant and the files embedded.
func joinFiles(patterns ...string) string {
	var text strings.Builder
	for _, pattern := range patterns {
		names, _ := fs.Glob(pageFiles, pattern)
		for _, name := range names {
			content, _ := pageFiles.ReadFile(name)
			text.Write(content)
		}
	}
	// A browser hashes the text after it has normalised line ends.
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p page) serve(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, p.html)
	return nil
}
