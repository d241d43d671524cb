//go:build unix

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// results are the measurements so far. Times are in seconds.
type results struct {
	// first is the create that found the image cache empty.
	first                         creation
	creates, baselines, unchanged []creation
	saved, pushed, few, many      []float64
	peakBytes                     float64
}

func total(c creation) float64  { return c.seconds }
func pulled(c creation) float64 { return c.pulled }

func each[T any](items []T, value func(T) float64) []float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// spread gives the median and the range of some times.
func spread(seconds []float64) string {
	digits := 1
	if median(seconds) < 3 {
		digits = 2
	}
	return fmt.Sprintf("%.*f s (%.*f to %.*f)", digits, median(seconds), digits, slices.Min(seconds), digits, slices.Max(seconds))
}

// markdown has a row for each measure that was asked for and taken.
func (r results) markdown(o options) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Medians and ranges of %d clusters a side, and of %d saves and unchanged runs, on %s/%s with %d cores.\n\n",
		len(r.creates), o.saves, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	out.WriteString("| Measure | idpbuilder | Compared with | Target | Met |\n|---|---|---|---|---|\n")
	row := func(measure, ours, other, target string, met bool) {
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s |\n", measure, ours, other, target, map[bool]string{true: "yes", false: "no"}[met])
	}
	compare := func(measure string, ours []float64, name string, other []float64, limit float64) {
		if len(ours) > 0 && len(other) > 0 {
			ratio := median(ours) / median(other)
			row(measure, fmt.Sprintf("%s: %.2f times", spread(ours), ratio), name+", "+spread(other), fmt.Sprintf("at most %g times", limit), ratio <= limit)
		}
	}
	compare("`create`, images at hand", each(r.creates, total), "kind and kubectl", each(r.baselines, total), 0.85)
	if times := each(r.unchanged, total); len(times) > 0 {
		row("`create` with nothing changed", spread(times), "", "under 2 s", median(times) < 2)
	}
	compare("A saved file to the changed object", r.saved, "`git push` and a refresh", r.pushed, 1)
	compare(fmt.Sprintf("%d Applications, package step", many), r.many, fmt.Sprintf("%d Applications", few), r.few, 5)
	const registry = "Registry bytes for a later cluster"
	if o.wants("registry") && o.registryLog == "" {
		fmt.Fprintf(&out, "| %s | not measured: give -registry-log | | 0 | |\n", registry)
	} else if o.wants("registry") && len(r.creates) > 0 {
		most := slices.Max(each(r.creates, pulled))
		// A log that missed the first cluster's pulls proves nothing about the others'.
		row(registry, fmt.Sprintf("%.0f", most), fmt.Sprintf("the first, %.0f MB", r.first.pulled/1e6), "0", most == 0 && r.first.pulled > 0)
	}
	if o.wants("memory") && r.peakBytes > 0 {
		row("The CLI's peak memory", fmt.Sprintf("%.0f MB", r.peakBytes/1e6), "", "under 200 MB", r.peakBytes < 200e6)
	}
	return out.String() + shares("`create`", r.creates) + shares("the baseline", r.baselines) + shares("an unchanged `create`", r.unchanged)
}

// shares gives each step's medians, and its share of the whole.
func shares(title string, runs []creation) string {
	if len(runs) == 0 {
		return ""
	}
	byName := map[string][]step{}
	for _, made := range runs {
		for _, s := range made.Steps {
			byName[s.Name] = append(byName[s.Name], s)
		}
	}
	out := "\n| Step of " + title + " | Starts at | Takes | Share |\n|---|---|---|---|\n"
	for _, first := range runs[0].Steps {
		steps := byName[first.Name]
		start, took := median(each(steps, func(s step) float64 { return s.Start })), median(each(steps, func(s step) float64 { return s.Seconds }))
		out += fmt.Sprintf("| %s | %.2f s | %.2f s | %.0f%% |\n", first.Name, start, took, 100*took/median(each(runs, total)))
	}
	return out
}
