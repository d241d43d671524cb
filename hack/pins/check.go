package pins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"go.yaml.in/yaml/v3"
)

// Check returns an error unless the pin is published, and runs on Linux with each of the architectures.
// A chart has no architecture. Registries get the logins of Docker's configuration, against their rate limits.
func (p Pin) Check(ctx context.Context, architectures []string) error {
	if p.Kind == Chart && !strings.HasPrefix(p.Ref, "oci://") {
		return checkChart(ctx, p.Ref)
	}
	ref, err := name.ParseReference(strings.TrimPrefix(p.Ref, "oci://"))
	if err != nil {
		return err
	}
	descriptor, err := remote.Get(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil || p.Kind == Chart {
		return err
	}
	var failures []error
	for _, architecture := range architectures {
		if err := checkPlatform(descriptor, v1.Platform{OS: "linux", Architecture: architecture}); err != nil {
			failures = append(failures, fmt.Errorf("not published for %s: %w", architecture, err))
		}
	}
	return errors.Join(failures...)
}

func checkPlatform(descriptor *remote.Descriptor, want v1.Platform) error {
	if !descriptor.MediaType.IsIndex() {
		image, err := descriptor.Image()
		if err != nil {
			return err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return err
		}
		if config.OS != want.OS || config.Architecture != want.Architecture {
			return fmt.Errorf("its one image is for %s/%s", config.OS, config.Architecture)
		}
		return nil
	}
	// The index's word is taken, since Docker Hub counts each image that is read from it as a pull.
	index, err := v1.ParseIndexManifest(bytes.NewReader(descriptor.Manifest))
	if err != nil {
		return err
	}
	fits := func(entry v1.Descriptor) bool { return entry.Platform != nil && entry.Platform.Satisfies(want) }
	if !slices.ContainsFunc(index.Manifests, fits) {
		return errors.New("its index has no such image")
	}
	return nil
}

// checkChart finds REPOSITORY/NAME:VERSION in the repository's index, and downloads it.
func checkChart(ctx context.Context, ref string) error {
	slash := strings.LastIndex(ref, "/")
	chart, version, _ := strings.Cut(ref[slash+1:], ":")
	indexURL, err := url.Parse(ref[:slash] + "/index.yaml")
	if err != nil {
		return err
	}
	content, err := download(ctx, indexURL)
	if err != nil {
		return err
	}
	var index struct {
		Entries map[string][]struct {
			Version string
			URLs    []string
		}
	}
	if err := yaml.Unmarshal(content, &index); err != nil {
		return fmt.Errorf("%s: %w", indexURL, err)
	}
	for _, entry := range index.Entries[chart] {
		if strings.TrimPrefix(entry.Version, "v") == strings.TrimPrefix(version, "v") && len(entry.URLs) > 0 {
			archive, err := indexURL.Parse(entry.URLs[0])
			if err == nil {
				_, err = download(ctx, archive)
			}
			return err
		}
	}
	return fmt.Errorf("%s has no %s of version %s", indexURL, chart, version)
}

func download(ctx context.Context, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", address, response.Status)
	}
	return io.ReadAll(response.Body)
}
