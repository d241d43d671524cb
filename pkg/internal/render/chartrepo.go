package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/registry"
	"oras.land/oras-go/v2/errdef"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// chartRef names a chart in an http(s):// or oci:// repository. Its version may be a range.
type chartRef struct{ repo, name, version string }

func (c chartRef) location() string { return fetch.Redact(c.repo) + "/" + c.name }
func (c chartRef) String() string {
	return strings.TrimSpace("chart " + c.location() + " " + c.version)
}

// exact reports whether the version names one release for good.
func (c chartRef) exact() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(c.version, "v"))
	return err == nil || strings.HasPrefix(c.version, "sha256:")
}

// pullChart returns the files of a chart, through the cache.
func (r *Renderer) pullChart(ctx context.Context, ref chartRef) (*repository, error) {
	if !isHTTP(ref.repo) && !registry.IsOCI(ref.repo) {
		return nil, unsupported("%s is in neither an HTTP nor an OCI repository", ref)
	}
	if err := r.mayFetch(ref.repo + "/" + ref.name); err != nil {
		return nil, err
	}
	return share(ctx, r, ref, func() (*repository, error) { return r.cachedChart(ctx, ref) })
}

func (r *Renderer) cachedChart(ctx context.Context, ref chartRef) (*repository, error) {
	key := strings.Join([]string{"chart", ref.repo, ref.name, ref.version}, "\n")
	archive, err := r.cached(key, ref.String(), ref.exact(), func() ([]byte, error) {
		pull := r.pullHTTP
		if registry.IsOCI(ref.repo) {
			pull = r.pullOCI
		}
		archive, err := pull(ctx, ref)
		if err == nil {
			_, err = unpack(ref, archive) // What is not a chart must not be cached.
		}
		return archive, err
	})
	if err != nil {
		return nil, err
	}
	return unpack(ref, archive)
}

func unpack(ref chartRef, archive []byte) (*repository, error) {
	files, err := loader.LoadArchiveFiles(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid archive: %w", ref, err)
	}
	tree := filetree.Tree{}
	for _, file := range files {
		tree[file.Name] = filetree.File{Data: file.Data}
	}
	repo := &repository{label: ref.location(), revision: ref.version, storage: newMemory(tree)}
	if docs, _ := decode("", tree["Chart.yaml"].Data); len(docs) > 0 {
		repo.revision = yamldoc.String(docs[0].Node, "version")
	}
	return repo, nil
}

// choose returns the version that is written as ref's, or else the highest in its range.
func (c chartRef) choose(versions []string) (string, error) {
	if slices.Contains(versions, c.version) {
		return c.version, nil
	}
	var parsed []*semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			parsed = append(parsed, version)
		}
	}
	slices.SortFunc(parsed, func(a, b *semver.Version) int { return b.Compare(a) })
	wanted, err := semver.NewConstraint(cmp.Or(c.version, "*"))
	for _, version := range parsed {
		if err == nil && wanted.Check(version) {
			return version.Original(), nil
		}
	}
	if len(parsed) == 0 {
		return "", problem.New("%s: no such version", c)
	}
	return "", problem.New("%s: no such version (the newest is %s)", c, parsed[0].Original())
}

// chartIndex is what is needed of a repository's index.yaml.
type chartIndex struct {
	Entries map[string][]struct {
		Version string
		URLs    []string
	}
}

func (r *Renderer) pullHTTP(ctx context.Context, ref chartRef) ([]byte, error) {
	index, err := share(ctx, r, "index "+ref.repo, func() (index chartIndex, err error) {
		text, err := r.get(ctx, ref.repo+"/index.yaml")
		if errors.Is(err, errNotFound) || err == nil && (yaml.Unmarshal(text, &index) != nil || index.Entries == nil) {
			err = problem.New("%s is not a chart repository: it has no valid index.yaml", fetch.Redact(ref.repo))
		}
		return index, err
	})
	if err != nil {
		return nil, err
	}
	urls := map[string]string{}
	for _, entry := range index.Entries[ref.name] {
		if len(entry.URLs) > 0 && urls[entry.Version] == "" {
			urls[entry.Version] = entry.URLs[0]
		}
	}
	if len(urls) == 0 {
		hint := problem.Suggest(ref.name, slices.Collect(maps.Keys(index.Entries)))
		return nil, problem.New("%s has no chart %q%s", fetch.Redact(ref.repo), ref.name, hint)
	}
	version, err := ref.choose(slices.Sorted(maps.Keys(urls)))
	if err != nil {
		return nil, err
	}
	if registry.IsOCI(urls[version]) {
		return r.pullReference(ctx, ref, urls[version])
	}
	address, err := url.Parse(ref.repo + "/")
	if err == nil {
		address, err = address.Parse(urls[version])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: its URL in the index is not valid", ref)
	}
	return r.get(ctx, address.String())
}

func (r *Renderer) registry(ctx context.Context) (*registry.Client, error) {
	return registry.NewClient(registry.ClientOptHTTPClient(r.client(ctx)),
		registry.ClientOptWriter(io.Discard), registry.ClientOptEnableCache(true))
}

func (r *Renderer) pullOCI(ctx context.Context, ref chartRef) ([]byte, error) {
	name, tag := strings.TrimPrefix(ref.repo, "oci://")+"/"+ref.name, ref.version
	if strings.HasPrefix(tag, "sha256:") {
		return r.pullReference(ctx, ref, name+"@"+tag)
	}
	if _, err := semver.NewConstraint(cmp.Or(tag, "*")); err == nil && !ref.exact() {
		client, err := r.registry(ctx)
		if err != nil {
			return nil, err
		}
		tags, err := client.Tags(name)
		if err != nil {
			return nil, unreachable{fmt.Errorf("cannot list the versions of %s: %w", ref, err)}
		}
		if tag, err = ref.choose(tags); err != nil {
			return nil, err
		}
	}
	return r.pullReference(ctx, ref, name+":"+tag)
}

func (r *Renderer) pullReference(ctx context.Context, ref chartRef, reference string) ([]byte, error) {
	client, err := r.registry(ctx)
	if err != nil {
		return nil, err
	}
	result, err := client.Pull(strings.TrimPrefix(reference, "oci://"))
	switch {
	case err == nil:
		return result.Chart.Data, nil
	case errors.Is(err, errdef.ErrNotFound):
		return nil, problem.New("%s: no such chart or version", ref)
	case strings.Contains(err.Error(), "manifest does not contain"),
		strings.Contains(err.Error(), "could not load config with mediatype"):
		return nil, unsupported("%s is an OCI artifact other than a Helm chart", ref.location())
	}
	return nil, unreachable{fmt.Errorf("cannot pull %s: %w", ref, err)}
}
