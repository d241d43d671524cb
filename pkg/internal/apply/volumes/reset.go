package volumes

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Claim is one that an Application has, or that one of its resources has made.
type Claim struct {
	kube.Ref
	UID types.UID
	// Collectors are the objects with which Kubernetes would delete it.
	Collectors []kube.Ref
}

// ClaimsOf returns those of some resources, which have no Group.
func ClaimsOf(cluster *observe.Observer, rec record.Record, resources []kube.Ref) (claims []Claim) {
	s := newSurvey(cluster, rec)
	for _, claim := range cluster.Claims.All() {
		found := Claim{Ref: kube.Ref{Kind: claimKind, Namespace: claim.Namespace, Name: claim.Name}, UID: claim.UID}
		_, maker := origin(claim)
		makers := append(s.makers(claim), maker)
		if len(owners(claim)) > 0 {
			found.Collectors = makers
		}
		isResource := func(ref kube.Ref) bool { return slices.Contains(resources, ref) }
		if isResource(found.Ref) || slices.ContainsFunc(makers, isResource) {
			claims = append(claims, found)
		}
	}
	return claims
}

// Unguard has a claim's data go with it.
func Unguard(ctx context.Context, env *environment.Environment, ref kube.Ref) error {
	if claim := env.Cluster.Claims.Get(ref.Namespace, ref.Name); claim != nil {
		return unretain(ctx, env, env.Cluster.Volumes.Get("", claim.Spec.VolumeName))
	}
	return nil
}
