package render

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/kustomize/api/types"
)

// edit applies the source's kustomize options, as Argo CD does with kustomize edit.
func (j *job) edit(k *types.Kustomization) error {
	options := j.source.Kustomize
	if options == nil {
		return nil
	}
	k.NamePrefix, k.NameSuffix = cmp.Or(options.NamePrefix, k.NamePrefix), cmp.Or(options.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(options.Namespace, k.Namespace)
	for _, component := range options.Components {
		_, _, err := j.repo.resolve(path.Join(j.dir, component))
		if !slices.Contains(k.Components, component) && (err == nil || !options.IgnoreMissingComponents) {
			k.Components = append(k.Components, component)
		}
	}
	var patches []types.Patch
	if err := convert(options.Patches, &patches); err != nil {
		return j.fault("kustomize.patches", "kustomize.patches: %v", err)
	}
	k.Patches = append(k.Patches, patches...)
	for _, replica := range options.Replicas {
		count, err := replica.GetIntCount()
		if err != nil {
			return j.fault("kustomize.replicas", "the replica count of %s is not a number", replica.Name)
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(r types.Replica) bool { return r.Name == replica.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replica.Name, Count: int64(count)})
	}
	return cmp.Or(j.setImages(k, options.Images), j.addLabels(k, options), j.addAnnotations(k, options))
}

// setImages reads [name=]image[:tag][@digest], where * keeps that part of the kustomization's own entry.
func (j *job) setImages(k *types.Kustomization, images argo.KustomizeImages) error {
	if len(images) == 0 {
		return nil
	}
	byName := map[string]types.Image{}
	for _, image := range k.Images {
		byName[image.Name] = image
	}
	own := maps.Clone(byName)
	form := regexp.MustCompile(`^(?:([^=]+)=)?([^=@]+?)(?::([\w.-]*|\*))?(?:@(.+))?$`)
	for _, written := range images {
		m := form.FindStringSubmatch(j.substitute(string(written)))
		if m == nil || m[1] == "" && m[3] == "" && m[4] == "" {
			return j.fault("kustomize.images",
				"the image %q is not valid: write NAME:TAG, NAME@DIGEST or NAME=IMAGE[:TAG]", written)
		}
		image := types.Image{Name: m[1], NewName: m[2], NewTag: m[3], Digest: m[4]}
		if image.Name == "" {
			image.Name, image.NewName = image.NewName, ""
		}
		old := own[image.Name]
		parts := map[*string]string{&image.NewName: old.NewName, &image.NewTag: old.NewTag, &image.Digest: old.Digest}
		for part, kept := range parts {
			if *part == "*" {
				*part = kept
			}
		}
		byName[image.Name] = image
	}
	k.Images = slices.Collect(maps.Values(byName))
	slices.SortFunc(k.Images, func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (j *job) addLabels(k *types.Kustomization, options *argo.ApplicationSourceKustomize) error {
	if len(options.CommonLabels) == 0 {
		return nil
	}
	labels := &k.CommonLabels //nolint:staticcheck // This is where kustomize edit puts them.
	if options.LabelWithoutSelector {
		fits := func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == options.LabelIncludeTemplates
		}
		if !slices.ContainsFunc(k.Labels, fits) {
			k.Labels = append(k.Labels, types.Label{IncludeTemplates: options.LabelIncludeTemplates})
		}
		labels = &k.Labels[slices.IndexFunc(k.Labels, fits)].Pairs
	} else if options.LabelIncludeTemplates {
		return j.fault("kustomize.labelIncludeTemplates", "kustomize.labelIncludeTemplates needs labelWithoutSelector")
	}
	return j.addPairs(labels, options.CommonLabels, "Labels", options.ForceCommonLabels, true)
}

func (j *job) addAnnotations(k *types.Kustomization, options *argo.ApplicationSourceKustomize) error {
	force, expand := options.ForceCommonAnnotations, options.CommonAnnotationsEnvsubst
	return j.addPairs(&k.CommonAnnotations, options.CommonAnnotations, "Annotations", force, expand)
}

func (j *job) addPairs(to *map[string]string, pairs map[string]string, what string, force, expand bool) error {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, taken := (*to)[key]; taken && !force {
			return j.fault("kustomize.common"+what,
				"the kustomization already sets %q: set kustomize.forceCommon%s to replace it", key, what)
		}
		if *to == nil {
			*to = map[string]string{}
		}
		value := pairs[key]
		if expand {
			value = j.substitute(value)
		}
		// The command line of kustomize edit loses a value's outer quotes.
		if len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		(*to)[key] = value
	}
	return nil
}
