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
	// saved and pushed are the times until a change arrives: under dev, and by hand.
	saved, pushed []float64
	// built and rolled are the same for a change of source, until the new pod answers.
	built, rolled []float64
	// listed are the times of kubectl get applications.
	listed []float64
	// many and manyByHand are the times for manyApplications.
	many, manyByHand []float64
	// seconds are clusters made from a snapshot. The other three are of the reference platform.
	seconds, references, starts, restores []creation
	peakBytes                             float64
	nodeMiB                               []float64
}

func totalSeconds(c creation) float64 { return c.seconds }
func pulledBytes(c creation) float64  { return c.pulled }

func valuesOf(runs []creation, value func(creation) float64) []float64 {
	values := make([]float64, len(runs))
	for i, made := range runs {
		values[i] = value(made)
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
	return fmt.Sprintf("%.*f s (%.*f to %.*f)",
		digits, median(seconds), digits, slices.Min(seconds), digits, slices.Max(seconds))
}

// markdown has a row for each measure that was asked for and taken, then the shares of the steps.
func (r results) markdown(o options) string {
	var out table
	fmt.Fprintf(&out, "Medians and ranges of %d clusters a side, and of %d saves and unchanged runs,",
		max(len(r.creates), len(r.references)), o.saves)
	fmt.Fprintf(&out, " on %s/%s with %d cores.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	out.header("Measure", "idpbuilder", "Compared with", "Target", "Met")
	times := func(runs []creation) []float64 { return valuesOf(runs, totalSeconds) }
	out.compare("`create`, images at hand", times(r.creates), "kind and kubectl", times(r.baselines), 0.65)
	out.compare("`create --from-snapshot`", times(r.seconds), "kind and kubectl", times(r.baselines), 0.5)
	out.compare("`start` of the reference platform", times(r.starts), "its `create`", times(r.references), 0.33)
	out.compare("`snapshot restore` of it", times(r.restores), "its `create`", times(r.references), 0.45)
	out.compare("`create` with nothing changed", times(r.unchanged), "`kubectl get applications`", r.listed, 5)
	out.compare("A saved file to the changed object", r.saved, "`git push` and a refresh", r.pushed, 0.7)
	out.compare("Saved source to the new pod's answer", r.built,
		"`docker build`, `kind load` and `kubectl rollout`", r.rolled, 0.6)
	out.compare(fmt.Sprintf("%d new Applications", manyApplications), r.many,
		"one push, `kubectl apply` and a watch", r.manyByHand, 1)
	if len(r.nodeMiB) > 0 {
		used := fmt.Sprintf("%.0f MiB (%.0f to %.0f)", median(r.nodeMiB), slices.Min(r.nodeMiB), slices.Max(r.nodeMiB))
		out.row("The reference platform's memory", used, "", "at most 2200 MiB", yesOrNo(median(r.nodeMiB) <= 2200))
	}
	const registry = "Registry bytes for a later cluster"
	if o.wants("registry") && o.registryLog == "" {
		out.row(registry, "not measured: give -registry-log", "", "0", "")
	} else if o.wants("registry") && len(r.creates) > 0 {
		most := slices.Max(valuesOf(r.creates, pulledBytes))
		// A log that missed the first cluster's pulls proves nothing about the others'.
		met := most == 0 && r.first.pulled > 0
		out.row(registry, fmt.Sprintf("%.0f", most), "the first, "+megabytes(r.first.pulled), "0", yesOrNo(met))
	}
	if o.wants("memory") && r.peakBytes > 0 {
		out.row("The CLI's peak memory", megabytes(r.peakBytes), "", "under 200 MB", yesOrNo(r.peakBytes < 200e6))
	}
	out.shares("`create`", r.creates)
	out.shares("the baseline", r.baselines)
	out.shares("`create --from-snapshot`", r.seconds)
	out.shares("`start`", r.starts)
	out.shares("an unchanged `create`", r.unchanged)
	return out.String()
}

func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }

func yesOrNo(met bool) string {
	if met {
		return "yes"
	}
	return "no"
}

// table writes Markdown tables, one after the other.
type table struct{ strings.Builder }

func (t *table) header(titles ...string) {
	t.WriteString("\n")
	t.row(titles...)
	t.WriteString(strings.Repeat("|---", len(titles)) + "|\n")
}

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

// compare adds a row for the ratio of two medians, if both sides were measured.
func (t *table) compare(measure string, ours []float64, otherName string, other []float64, limit float64) {
	if len(ours) == 0 || len(other) == 0 {
		return
	}
	ratio := median(ours) / median(other)
	t.row(measure, fmt.Sprintf("%s: %.2f times", spread(ours), ratio), otherName+", "+spread(other),
		fmt.Sprintf("at most %g times", limit), yesOrNo(ratio <= limit))
}

// shares adds a table of each step's medians, and its share of the whole. Steps overlap, so the sum may pass 100%.
func (t *table) shares(title string, runs []creation) {
	if len(runs) == 0 {
		return
	}
	starts, lengths := map[string][]float64{}, map[string][]float64{}
	for _, made := range runs {
		for _, s := range made.Steps {
			starts[s.Name] = append(starts[s.Name], s.Start)
			lengths[s.Name] = append(lengths[s.Name], s.Seconds)
		}
	}
	whole := median(valuesOf(runs, totalSeconds))
	t.header("Step of "+title, "Starts at", "Takes", "Share")
	for _, s := range runs[0].Steps {
		start, took := median(starts[s.Name]), median(lengths[s.Name])
		fmt.Fprintf(t, "| %s | %.2f s | %.2f s | %.0f%% |\n", s.Name, start, took, 100*took/whole)
	}
}
