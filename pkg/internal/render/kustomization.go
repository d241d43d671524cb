package render

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// kustomizationFile is a kustomization that kustomize is about to read.
type kustomizationFile struct {
	*workspace
	mount mount
	dir   string
	at    problem.Place
	text  []byte
}

// prepare returns the kustomization with the Application's overrides, and with local paths for all that is remote.
func (f kustomizationFile) prepare() ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(f.text); err != nil {
		if _, problems := yamldoc.Decode(f.at.File, f.text); len(problems) > 0 {
			return nil, problems
		}
		_, field, _ := strings.Cut(err.Error(), "unknown field ")
		return nil, faultAt(f.placeOf(strings.Trim(field, `"`)), "%s", strings.Replace(err.Error(), "json: ", "", 1))
	}
	k.FixKustomization()
	if f.mount.path(f.dir) == f.top {
		f.topFile = f.at
		if f.edit != nil {
			if err := f.edit(&k); err != nil {
				return nil, err
			}
		}
	}
	isEmpty := k.CheckEmpty() != nil
	f.customSchema = f.customSchema || len(k.OpenAPI) > 0
	f.warnOfDeprecated(k)
	f.written.addKustomization(f, k)
	if err := cmp.Or(f.localize(&k), f.prepareCharts(&k)); err != nil {
		return nil, err
	}
	text, err := kubeyaml.Marshal(k)
	if len(k.Resources) == 0 && !isEmpty {
		text = append(text, "resources: []\n"...)
	}
	return text, err
}

// warnOfDeprecated repeats kustomize's warnings with their places, for a file that the user can change.
func (f kustomizationFile) warnOfDeprecated(k types.Kustomization) {
	if !f.mount.repo.isOwn() {
		return
	}
	k.CommonLabels = nil //nolint:staticcheck // Argo CD itself writes an Application's labels there.
	for _, warning := range *k.CheckDeprecatedFields() {
		_, rest, _ := strings.Cut(warning, "'")
		field, _, _ := strings.Cut(rest, "'")
		f.warnings.Rule(RuleDeprecated).Warnf(f.placeOf(field),
			"kustomize: %s", strings.TrimPrefix(warning, "# Warning: "))
	}
}

// placeOf returns the place of the first key or value that is written as text.
func (f kustomizationFile) placeOf(text string) problem.Place {
	at := f.at
	docs, _ := yamldoc.Decode(at.File, f.text)
	for _, doc := range docs {
		yamldoc.Walk(doc.Node, func(node *yaml.Node) {
			if at.Line == 0 && text != "" && node.Value == text {
				at.Line = node.Line
			}
		})
	}
	return at
}

// locateFault gives an error about one of the file's entries that entry's place, if it has none.
func (f kustomizationFile) locateFault(entry string, err error) error {
	if problems, ok := errors.AsType[problem.List](err); ok && problems[0].File == "" {
		return faultAt(f.placeOf(entry), "%v", err)
	}
	return err
}

// localize replaces every URL that kustomize would fetch.
func (f kustomizationFile) localize(k *types.Kustomization) error {
	var failure error
	replace := func(entry *string, with func(string) (string, error)) {
		if failure == nil {
			local, err := with(*entry)
			*entry, failure = local, f.locateFault(*entry, err)
		}
	}
	for _, list := range [][]string{k.Resources, k.Components, k.Generators, k.Transformers, k.Validators} {
		for i := range list {
			replace(&list[i], f.localResource)
		}
	}
	for _, entry := range fileEntries(k) {
		replace(entry, f.localFile)
	}
	if file, ok := k.OpenAPI["path"]; ok {
		replace(&file, f.localFile)
		k.OpenAPI["path"] = file
	}
	return failure
}

// fileEntries returns the fields that name a file and never a directory.
func fileEntries(k *types.Kustomization) []*string {
	var entries []*string
	lists := [][]string{k.Crds, k.Configurations}
	for _, generator := range k.ConfigMapGenerator {
		lists = append(lists, generator.FileSources, generator.EnvSources)
	}
	for _, generator := range k.SecretGenerator {
		lists = append(lists, generator.FileSources, generator.EnvSources)
	}
	for i, c := range k.HelmCharts {
		lists, entries = append(lists, c.AdditionalValuesFiles), append(entries, &k.HelmCharts[i].ValuesFile)
	}
	for _, list := range lists {
		for i := range list {
			entries = append(entries, &list[i])
		}
	}
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} { //nolint:staticcheck // Users write it.
		for i := range patches {
			entries = append(entries, &patches[i].Path)
		}
	}
	for i := range k.PatchesStrategicMerge { //nolint:staticcheck // Users write it.
		entries = append(entries, (*string)(&k.PatchesStrategicMerge[i])) //nolint:staticcheck // As above.
	}
	for i := range k.Replacements {
		entries = append(entries, &k.Replacements[i].Path)
	}
	return entries
}

// localFile downloads an entry that is a URL, or key=URL, and returns the entry for its copy.
func (f kustomizationFile) localFile(entry string) (string, error) {
	match := regexp.MustCompile(`^([\w.-]+=)?((?i:https?):.*)$`).FindStringSubmatch(entry)
	if match == nil {
		return entry, nil
	}
	data, err := f.reader.download(f.ctx, match[2])
	if err != nil {
		return "", err
	}
	name := path.Join("download-"+rand.Text(), path.Base(fetch.Redact(match[2])))
	f.added[f.mount.path(path.Join(f.dir, name))] = data
	return match[1] + name, checkPluginConfigs(problem.Place{File: fetch.Redact(match[2])}, data)
}

// localResource is localFile for an entry that may also be a directory, in a Git repository or not.
func (f kustomizationFile) localResource(entry string) (string, error) {
	if strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
		return entry, checkPluginConfigs(f.at, []byte(entry))
	}
	url := entry
	ref, parseErr := fetch.Parse(url)
	// Kustomize takes this too for a repository, where -p sees a path.
	if user := regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9-]*@[^/:]*)/`); ref.Git == nil && user.MatchString(entry) {
		url = "ssh://" + entry
		ref, parseErr = fetch.Parse(url)
	}
	if parseErr == nil && ref.Git == nil || f.mount.repo.isFile(path.Join(f.dir, entry)) {
		f.resources = append(f.resources, listed{f, entry})
		return entry, nil
	}
	base := func(o origin) (string, error) {
		repo, err := f.reader.open(f.ctx, o)
		if err != nil {
			return "", err
		}
		return filepath.Rel(f.mount.path(f.dir), f.workspace.mount(repo).path(ref.Git.Dir))
	}
	looksLikeFile := yamldoc.IsYAML(fetch.Redact(entry))
	if parseErr == nil && !looksLikeFile {
		local, err := base(origin{Kind: ownOrigin, URL: repositoryURL(ref.Git), Version: ref.Git.Ref})
		if !errors.Is(err, ErrUnsupported) {
			return local, err
		}
	}
	if err := f.reader.mayFetch(entry); err != nil {
		return "", err
	}
	// As for kustomize, a URL is a file if the server has one there, and otherwise a repository.
	looksLikeGit := regexp.MustCompile(`[^:]//|\.git(/|\?|$)|[?&](ref|version)=`).MatchString(entry)
	if isHTTP(entry) && (looksLikeFile || !looksLikeGit) {
		data, err := f.reader.download(f.ctx, entry)
		if looksLikeFile || parseErr != nil || err == nil && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) {
			return f.localFile(entry)
		}
	}
	if parseErr != nil {
		return "", parseErr
	}
	return base(origin{Kind: baseOrigin, URL: url})
}

// pluginConfigs returns the documents that configure kustomize's built-in generators and transformers.
func pluginConfigs(text []byte) []yamldoc.Document {
	if !bytes.Contains(yamldoc.Text(text), []byte("builtin")) {
		return nil
	}
	docs, _ := decode("", text)
	isOther := func(doc yamldoc.Document) bool { return doc.APIVersion() != "builtin" }
	return slices.DeleteFunc(yamldoc.Objects(docs), isOther)
}

// checkPluginConfigs refuses one that would have kustomize download a file, with no deadline and no cache.
func checkPluginConfigs(at problem.Place, text []byte) (err error) {
	fileFields := []string{"path", "paths", "files", "envs", "targetFilePath", "valuesFile", "additionalValuesFiles"}
	for _, doc := range pluginConfigs(text) {
		isURL := regexp.MustCompile(`^([\w.-]+=)?(?i:https?):`)
		yamldoc.Walk(doc.Node, func(node *yaml.Node) {
			for _, key := range fileFields {
				yamldoc.Walk(yamldoc.Get(node, key), func(value *yaml.Node) {
					if isURL.MatchString(value.Value) {
						err = unsupported("%s: a %s that reads a URL", at, doc.Kind())
					}
				})
			}
		})
	}
	return err
}

// RuleDeprecated names the warning for a field that kustomize will drop.
const RuleDeprecated = "old-kustomization"
