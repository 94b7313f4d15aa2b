package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/analysis"

	"github.com/springtime/springtime/internal/declare/tag"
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
	// A literal of several lines may have lost carriage returns, which shifts the offsets.
	if i < 0 || strings.Contains(literal.Value, "\n") {
		return pos, end, nil
	}
	at := pairs[i]
	pos, end = locate(literal, at[0]), locate(literal, at[1])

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
	// An edit covers the slip alone, since go vet -fix applies none if two overlap.
	edit := analysis.TextEdit{Pos: locate(literal, from), End: locate(literal, to), NewText: []byte(text)}
	return pos, end, []analysis.SuggestedFix{{
		Message:   fmt.Sprintf("Replace %q with %q", raw[from:to], text),
		TextEdits: []analysis.TextEdit{edit},
	}}
}

// locate turns an offset in a string's value into a position in its literal.
func locate(literal *ast.BasicLit, offset int) token.Pos {
	if literal.Value[0] == '`' {
		return literal.Pos() + 1 + token.Pos(offset)
	}
	rest := literal.Value[1:]
	for ; offset > 0; offset-- {
		r, multibyte, tail, _ := strconv.UnquoteChar(rest, '"')
		if rest = tail; multibyte {
			offset -= utf8.RuneLen(r) - 1
		}
	}
	return literal.Pos() + token.Pos(len(literal.Value)-len(rest))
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
