package cluster

import (
	"encoding/json"
	"maps"
	"testing"
	"time"
)

func TestRestarts(t *testing.T) {
	var nodes []container
	if err := json.Unmarshal([]byte(`[
{"Name": "new", "Created": "2026-01-01T11:59:00.1Z",
 "State": {"Status": "running", "StartedAt": "2026-01-01T11:59:01.2Z"}},
{"Name": "restarted", "Created": "2026-01-01T09:00:00Z",
 "State": {"Status": "running", "StartedAt": "2026-01-01T12:59:00+01:00"}},
{"Name": "recovered", "Created": "2026-01-01T09:00:00Z",
 "State": {"Status": "running", "StartedAt": "2026-01-01T10:00:00Z"}},
{"Name": "stopped", "Created": "2026-01-01T09:00:00Z",
 "State": {"Status": "exited", "StartedAt": "2026-01-01T11:59:00Z"}},
{"Name": "untimed", "State": {"Status": "running"}}]`), &nodes); err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	want := map[string]time.Time{"restarted": now.Add(-time.Minute)}
	if got := bootsOf(nodes).Restarts(now); !maps.EqualFunc(got, want, time.Time.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
