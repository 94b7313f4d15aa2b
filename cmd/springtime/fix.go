package main

import (
	"bytes"
	"fmt"
	"go/format"
	"io"
	"os"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"
)

// A fix replaces a range of bytes in the file of its finding.
type fix struct {
	Message string `json:"message"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
	New     string `json:"new"`
}

// fixOf gives a diagnostic's one edit, unless that is in a dependency or in cgo's
// copy of a file.
func fixOf(pkg *packages.Package, d analysis.Diagnostic) *fix {
	if len(d.SuggestedFixes) == 0 || pkg.Module != nil && !pkg.Module.Main {
		return nil
	}
	edit := d.SuggestedFixes[0].TextEdits[0]
	file := pkg.Fset.File(edit.Pos)
	if !slices.Contains(pkg.GoFiles, file.Name()) || pkg.Fset.Position(edit.Pos).Filename != file.Name() {
		return nil
	}
	return &fix{d.SuggestedFixes[0].Message, file.Offset(edit.Pos), file.Offset(edit.End), string(edit.NewText)}
}

// applyFixes takes findings in the order of their places, and applies a fix that two
// of them share once.
func applyFixes(findings []finding, log io.Writer) error {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.Fix == nil })
	for len(findings) > 0 {
		file := findings[0].File
		old, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var mended []byte
		var notes bytes.Buffer
		done := 0
		for ; len(findings) > 0 && findings[0].File == file; findings = findings[1:] {
			if f := findings[0]; f.Fix.Start >= done && f.Fix.End <= len(old) {
				mended = append(append(mended, old[done:f.Fix.Start]...), f.Fix.New...)
				done = f.Fix.End
				fmt.Fprintf(&notes, "%s:%d: fixed: %s\n", f.short(), f.Line, f.Fix.Message)
			}
		}
		if err := os.WriteFile(file, keepFormatted(old, append(mended, old[done:]...)), 0o666); err != nil {
			return err
		}
		fmt.Fprint(log, &notes)
	}
	return nil
}

// keepFormatted realigns the comments beside a tag whose length has changed, but
// leaves alone a file that was not in gofmt's form.
func keepFormatted(old, mended []byte) []byte {
	if before, err := format.Source(old); err != nil || !bytes.Equal(before, old) {
		return mended
	}
	if after, err := format.Source(mended); err == nil {
		return after
	}
	return mended
}
