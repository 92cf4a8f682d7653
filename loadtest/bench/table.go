package bench

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Table is a run's figures. Its first row is the heading.
type Table [][]string

// String aligns the first column left and the figures right.
func (t Table) String() string {
	var widths []int
	for _, row := range t {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, row := range t {
		fmt.Fprintf(&text, "%-*s", widths[0], row[0])
		for column, cell := range row[1:] {
			fmt.Fprintf(&text, "  %*s", widths[column+1], cell)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// rates gives the throughput and latency of each phase.
func rates(phases ...*timing) Table {
	table := Table{{"phase", "requests", "per second", "p50 ms", "p90 ms", "p99 ms", "p99.9 ms", "max ms"}}
	for _, phase := range phases {
		table = append(table, []string{
			phase.name, strconv.FormatInt(phase.microseconds.TotalCount(), 10), fmt.Sprintf("%.0f", phase.perSecond()),
			phase.percentile(50), phase.percentile(90), phase.percentile(99), phase.percentile(99.9), phase.percentile(100),
		})
	}
	return table
}

// ratesBeside also gives each throughput as a multiple of the hot tenant's.
func ratesBeside(hot *timing, phases ...*timing) Table {
	phases = append([]*timing{hot}, phases...)
	table := rates(phases...)
	table[0] = append(table[0], "of hot rate")
	for index, phase := range phases {
		table[index+1] = append(table[index+1], ratio(phase.perSecond(), hot.perSecond()))
	}
	return table
}

func ratio(value, reference float64) string { return fmt.Sprintf("%.2fx", value/reference) }
