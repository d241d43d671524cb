package volumes

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Kept is data that no source asks for any more. Its JSON form is what create and status print.
type Kept struct {
	Package string `json:"package"`
	// Claim is NAMESPACE/NAME. It is empty for a volume that was in a manifest by itself.
	Claim string `json:"claim,omitempty"`
	// Volume is set where only the PersistentVolume is left.
	Volume string `json:"volume,omitempty"`
}

func (k Kept) String() string {
	switch {
	case k.Volume == "":
		return claimKind + " " + k.Claim
	case k.Claim == "":
		return volumeKind + " " + k.Volume
	}
	return fmt.Sprintf("%s %s (for the next claim %s)", volumeKind, k.Volume, k.Claim)
}

// List returns what has been kept, by package.
func List(cluster *observe.Observer, rec record.Record) []Kept {
	list := []Kept{}
	for _, h := range holders(cluster, rec) {
		if kept, ok := keptOf(cluster, h); ok {
			list = append(list, kept)
		}
	}
	slices.SortStableFunc(list, func(a, b Kept) int { return cmp.Compare(a.Package, b.Package) })
	return list
}

func keptOf(cluster *observe.Observer, h holder) (Kept, bool) {
	left := h.pkg != "" && !h.wanted && h.object.GetDeletionTimestamp() == nil
	switch object := h.object.(type) {
	case *corev1.PersistentVolumeClaim:
		return Kept{Package: h.pkg, Claim: object.Namespace + "/" + object.Name}, left && object.Spec.VolumeName != ""
	case *corev1.PersistentVolume:
		pkg, ref, claim := object.Annotations[retainedAnnotation], object.Spec.ClaimRef, claimOf(cluster, object)
		if pkg != "" && ref != nil && (claim == nil || claim.DeletionTimestamp != nil) {
			return Kept{Package: pkg, Claim: ref.Namespace + "/" + ref.Name, Volume: object.Name}, true
		}
		return Kept{Package: h.pkg, Volume: object.Name}, left
	}
	return Kept{}, false
}

// Notices say what each package has kept, and how to delete it.
func Notices(kept []Kept, rec record.Record) (notices []string) {
	names := map[string][]string{}
	for _, one := range kept {
		names[one.Package] = append(names[one.Package], one.String())
	}
	for _, pkg := range slices.Sorted(maps.Keys(names)) {
		command := "idpbuilder package remove " + pkg + " --delete-volumes"
		if i := slices.IndexFunc(rec.Packages, func(p record.Package) bool { return p.Name == pkg }); i >= 0 {
			command = "idpbuilder sync --delete-volumes -p " + shellWord(rec.Packages[i].Location)
		}
		notices = append(notices, fmt.Sprintf("kept the data of %s, which %s no longer has: `%s` deletes it",
			strings.Join(names[pkg], ", "), pkg, command))
	}
	return notices
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w@:./\\-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
