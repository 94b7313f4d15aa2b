package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// printHeader adds a last column, for the ratio, if there is a base.
func printHeader(columns []string) {
	if slices.Contains(columns, base) {
		columns = append(slices.Clone(columns), ours+" / "+base)
	}
	fmt.Printf("| Measure | %s |\n|---%s|\n", strings.Join(columns, " | "), strings.Repeat("|--:", len(columns)))
}

func printRows(rows []row, columns []string, results map[string][]figures) {
	for _, r := range rows {
		cells := []string{r.label}
		for _, column := range columns {
			cells = append(cells, cell(results[column], r.figure))
		}
		if slices.Contains(columns, base) {
			cells = append(cells, ratio(results[ours], results[base], r.figure))
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
}

func cell(runs []figures, figure string) string {
	switch m, found := median(runs, figure); {
	case slices.ContainsFunc(runs, func(f figures) bool { return f == nil }):
		return "over cap"
	case !found:
		return ""
	case m >= 100:
		return strconv.FormatFloat(m, 'f', 0, 64)
	default:
		return strconv.FormatFloat(m, 'g', 3, 64)
	}
}

func ratio(runs, baseRuns []figures, figure string) string {
	m, found := median(runs, figure)
	divisor, _ := median(baseRuns, figure)
	if !found || divisor == 0 {
		return ""
	}
	return strconv.FormatFloat(m/divisor, 'f', 2, 64)
}

func median(runs []figures, figure string) (_ float64, found bool) {
	var values []float64
	for _, f := range runs {
		if value, ok := f[figure]; ok {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	slices.Sort(values)
	return values[len(values)/2], true
}
