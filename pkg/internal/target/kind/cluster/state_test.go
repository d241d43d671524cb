package cluster

import (
	"maps"
	"testing"
	"time"
)

func TestOnlyImagesFromNoRegistryAreLoaded(t *testing.T) {
	got, err := loadedImages([]byte(`{"images": [
{"id": "1", "repoTags": ["docker.io/library/redis:8", "docker.io/library/cache:dev"],
 "repoDigests": ["docker.io/library/redis@sha256:aa"]},
{"id": "2", "repoTags": ["docker.io/library/web:dev"], "repoDigests": ["docker.io/library/import-2026@sha256:bb"]},
{"id": "3", "repoTags": ["gitea.test:8443/a/b:1"], "repoDigests": ["gitea.test:8443/a/b@sha256:cc"]},
{"id": "4", "repoTags": ["registry.k8s.io/pause:3.10", "docker.io/kindest/kindnetd:v1"]},
{"id": "5", "repoDigests": ["quay.io/a/b@sha256:dd"]}]}`))
	want := map[string]string{"docker.io/library/cache:dev": "1", "docker.io/library/web:dev": "2"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnyStartOfARestoredNodeIsARestart(t *testing.T) {
	found := Description{Boots: Boots{"a": {created: "2026-01-01T00:00:00Z", started: "2026-01-01T00:00:05Z"}}}
	now := time.Date(2026, 1, 1, 0, 1, 0, 0, time.UTC)
	made := found.Boots.Restarts(now)
	if found.Boots.markRestored(); len(made) != 0 || len(found.Boots.Restarts(now)) != 1 {
		t.Errorf("a new node has %v, and a restored one %v", made, found.Boots.Restarts(now))
	}
}
