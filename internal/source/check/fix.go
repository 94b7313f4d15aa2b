package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/springtime/springtime/internal/tag"
)

// pair matches key:"value". The tag has been judged by now; this only finds offsets.
var pair = regexp.MustCompile(`([^\s:"]+):"((?:[^"\\]|\\.)*)"`)

// pinpoint finds the pair in a tag's literal that a problem is about, and its fix.
func pinpoint(literal *ast.BasicLit, p tag.Problem) (pos, end token.Pos, fixes []analysis.SuggestedFix) {
	raw, _ := strconv.Unquote(literal.Value)
	pairs := pair.FindAllStringSubmatchIndex(raw, -1)
	find := func(key string) int {
		return slices.IndexFunc(pairs, func(at []int) bool { return raw[at[2]:at[3]] == key })
	}
	pos, end = literal.Pos(), literal.End()
	i := find(p.Key)
	if i < 0 {
		return pos, end, nil
	}
	at := pairs[i]
	// Offsets into the tag hold in the file only if nothing is escaped or dropped.
	verbatim := literal.Value[0] == '`' && int(end-pos) == len(raw)+2 && !strings.Contains(raw, "\n")
	offset := func(n int) token.Pos { return literal.Pos() + 1 + token.Pos(n) }
	if verbatim {
		pos, end = offset(at[0]), offset(at[1])
	}

	var from, to int
	var text string
	switch {
	case p.FixKey != "" && find(p.FixKey) < 0:
		from, to, text = at[2], at[3], p.FixKey
	case p.FixValue != "":
		from, to = plainPart(raw, at[4], at[5])
		text = p.FixValue
	}
	if from == to {
		return pos, end, nil
	}
	edit := analysis.TextEdit{Pos: offset(from), End: offset(to), NewText: []byte(text)}
	if !verbatim {
		edit = analysis.TextEdit{Pos: pos, End: end, NewText: []byte(strconv.Quote(raw[:from] + text + raw[to:]))}
	}
	return pos, end, []analysis.SuggestedFix{{
		Message:   fmt.Sprintf("Replace %q with %q", raw[from:to], text),
		TextEdits: []analysis.TextEdit{edit},
	}}
}

var soleDefault = regexp.MustCompile(`^\s*\$\{[^{}:]*:([^{}]*)\}\s*$`)

// plainPart narrows a value to the text that was judged: all of it, or the default
// of its one placeholder. It is empty if the text came from several parts.
func plainPart(raw string, from, to int) (int, int) {
	if !strings.Contains(raw[from:to], "${") {
		return from, to
	}
	if at := soleDefault.FindStringSubmatchIndex(raw[from:to]); at != nil {
		return from + at[2], from + at[3]
	}
	return from, from
}
