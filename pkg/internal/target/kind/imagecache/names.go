package imagecache

import (
	_ "crypto/sha256" // which the parser of digests needs
	"net"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
)

// FullName returns an image's name as containerd has it: docker.io/library/redis:latest for redis.
func FullName(name string) (string, error) {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return "", err
	}
	return named.String(), nil
}

func repository(name string) string {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return ""
	}
	return named.Name()
}

// worthKeeping returns the images that a pod has pulled, and that a later cluster may take for what it would pull.
// The registries at or below the hosts in local are rebuilt with each cluster.
func worthKeeping(pod *corev1.Pod, local []string) []Image {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	var images []Image
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == container.Name })
		named, err := reference.ParseDockerRef(container.Image)
		if at < 0 || err != nil || isLocal(reference.Domain(named), local) {
			continue
		}
		// An image that was loaded, or came with the node, has no digest from its repository.
		image := Image{Name: named.String(), Pinned: statuses[at].ImageID}
		if !strings.HasPrefix(image.Pinned, named.Name()+"@") {
			continue
		}
		if tagged, ok := named.(reference.Tagged); !ok {
			image.Pinned = image.Name
		} else if running, _ := FullName(statuses[at].Image); running != image.Name && pod.Generation > 1 {
			continue // The pod has been given another image, and its status may still be that of the old one.
		} else if !strings.ContainsAny(tagged.Tag(), "0123456789") && container.ImagePullPolicy != corev1.PullAlways {
			continue // A tag such as main or stable moves, and nothing would ask the registry again.
		}
		images = append(images, image)
	}
	return images
}

func isLocal(registry string, hosts []string) bool {
	if host, _, err := net.SplitHostPort(registry); err == nil {
		registry = host
	}
	within := func(host string) bool { return strings.HasSuffix("."+registry, "."+host) }
	return !strings.Contains(registry, ".") || net.ParseIP(registry).IsLoopback() ||
		within("localhost") || slices.ContainsFunc(hosts, within)
}
