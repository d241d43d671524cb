package imagecache

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const ownersFile = "owners.json"

// owners has the names of the images that each owner has used. The caller chooses what an owner is.
type owners map[string][]string

// readOwners takes a file that cannot be read for an empty one, which costs only pulls.
func (c Cache) readOwners() owners {
	var known owners
	text, _ := os.ReadFile(filepath.Join(c.Dir, ownersFile))
	if json.Unmarshal(text, &known) != nil || known == nil {
		return owners{}
	}
	return known
}

// UsedBy returns the images that any of the owners has used.
func (c Cache) UsedBy(names []string) []string {
	known := c.readOwners()
	var images []string
	for _, name := range names {
		images = append(images, known[name]...)
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// remember adds what has been seen. An owner's image takes the place of its earlier ones from the same repository.
func (c Cache) remember(ctx context.Context, seen owners) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(c.Dir, "owners.lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	known := c.readOwners()
	for owner, images := range seen {
		kept := slices.DeleteFunc(known[owner], func(old string) bool {
			return slices.ContainsFunc(images, func(image string) bool { return repository(image) == repository(old) })
		})
		known[owner] = slices.Compact(slices.Sorted(slices.Values(append(kept, images...))))
	}
	if reflect.DeepEqual(known, c.readOwners()) {
		return nil
	}
	return c.replace(filepath.Join(c.Dir, ownersFile), func(file *os.File) error {
		return json.NewEncoder(file).Encode(known)
	})
}
