package workflow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// Cached is one row of `cache list`.
type Cached struct {
	// Kind is image, git or download.
	Kind   string    `json:"kind"`
	Name   string    `json:"name"`
	Bytes  int64     `json:"bytes"`
	Used   time.Time `json:"lastUsed"`
	Path   string    `json:"path"`
	remove func(context.Context) error
}

// ListCache returns what the caches hold, by kind and name.
func ListCache() ([]Cached, error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	cache, _ := imageCache()
	images, err := cache.List()
	if err != nil {
		return nil, fmt.Errorf("reading the image cache: %w", err)
	}
	rows := []Cached{}
	for _, image := range images {
		rows = append(rows, Cached{"image", cmp.Or(image.Name, "(incomplete)"), image.Size, image.Used, image.Path,
			func(context.Context) error { return os.RemoveAll(image.Path) }})
	}
	sources, err := fetch.Fetcher{CacheDir: dir}.List()
	if err != nil {
		return nil, fmt.Errorf("reading the cache: %w", err)
	}
	for _, kept := range sources {
		rows = append(rows, Cached{kept.Kind, kept.Name, kept.Size, kept.Used, kept.Path, kept.Remove})
	}
	slices.SortFunc(rows, func(a, b Cached) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return rows, nil
}

// PruneCache removes what has not been used for some time and, if there are words, has one in its name.
// It returns what it removed.
func PruneCache(ctx context.Context, unused time.Duration, words []string) ([]Cached, error) {
	rows, err := ListCache()
	if err != nil {
		return nil, err
	}
	var problems problem.List
	for _, word := range words {
		if word == "" || !slices.ContainsFunc(rows, func(row Cached) bool { return strings.Contains(row.Name, word) }) {
			problems.Errorf(problem.Place{}, "nothing in the cache has %q in its name: see `idpbuilder cache list`", word)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row Cached) bool {
		recent := unused > 0 && time.Since(row.Used) < unused
		named := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(row.Name, word) })
		return recent || len(words) > 0 && !named
	})
	for _, row := range rows {
		if err := row.remove(ctx); err != nil {
			return nil, fmt.Errorf("removing %s from the cache: %w", row.Name, err)
		}
	}
	return rows, nil
}
