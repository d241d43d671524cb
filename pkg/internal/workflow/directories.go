package workflow

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// imageCacheVariable names the image cache's directory, or turns it off.
const imageCacheVariable = "IDPBUILDER_IMAGE_CACHE"

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a directory for the cache: %w", err)
	}
	return filepath.Join(dir, "idpbuilder"), nil
}

// snapshotStore is not in the cache, which anything may empty, nor among the settings, which people publish.
func snapshotStore() (snapshot.Store, error) {
	if chosen := os.Getenv("IDPBUILDER_SNAPSHOTS"); chosen != "" {
		return snapshot.Store{Dir: chosen}, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return snapshot.Store{}, fmt.Errorf("finding a directory for snapshots: %w: set IDPBUILDER_SNAPSHOTS", err)
	}
	return snapshot.Store{Dir: filepath.Join(home, ".idpbuilder", "snapshots")}, nil
}

// imageCache returns the cache, and whether clusters are to use it.
func imageCache() (cache imagecache.Cache, on bool) {
	chosen := os.Getenv(imageCacheVariable)
	if chosen != "" && chosen != "off" {
		return imagecache.Cache{Dir: chosen}, true
	}
	dir, err := cacheDir() // whose fault every command reports by itself
	return imagecache.Cache{Dir: filepath.Join(dir, "images")}, err == nil && chosen == ""
}
