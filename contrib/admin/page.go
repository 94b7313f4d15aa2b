package admin

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/text.js
	textJS string
	//go:embed page/timeline.js
	timelineJS string
	//go:embed page/detail.js
	detailJS string
	//go:embed page/table.js
	tableJS string
)

// A page is one document, with its style and script inside so that it has no
// address to get wrong, and the policy that lets only those two run.
type page struct{ html, policy string }

func newPage() page {
	// A browser hashes the text after it has normalised line ends.
	unix := strings.NewReplacer("\r\n", "\n").Replace
	style, script := unix(pageCSS), unix(textJS+timelineJS+detailJS+tableJS)
	return page{
		html: strings.NewReplacer("/*style*/", style, "/*script*/", script).Replace(pageHTML),
		policy: "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
			"; require-trusted-types-for 'script'",
	}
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
