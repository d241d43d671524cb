package diagnose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const (
	logLines = 8
	// maxEnriched bounds the requests of one report.
	maxEnriched = 40
)

// Enrich adds what is not worth watching: the last lines of logs, and the conditions of custom
// resources. What cannot be read is left out.
func (f Findings) Enrich(ctx context.Context, client *kube.Client) {
	if len(f) == 0 {
		return
	}
	// A program that fails may well print the value that it was given.
	if redactor, err := client.PrivateRedactor(ctx); err == nil {
		budget := maxEnriched
		f.enrich(ctx, client, &budget)
		f.Reword(redactor.Replace)
	}
}

func (f Findings) enrich(ctx context.Context, client *kube.Client, budget *int) {
	copy(f, f.causesFirst())
	for i := range f[:min(len(f), maxShown)] {
		if *budget--; *budget < 0 {
			return
		}
		finding := &f[i]
		if finding.Container != "" {
			finding.Details = logOf(ctx, client, *finding)
		} else if finding.Terminating {
			if object, err := client.Get(ctx, finding.Object); err == nil && len(object.GetFinalizers()) > 0 {
				finding.Details = append(Conditions(object), "finalizers: "+strings.Join(object.GetFinalizers(), ", "))
			}
		} else if strings.Contains(finding.Object.Group, ".") {
			if object, err := client.Get(ctx, finding.Object); err == nil {
				finding.Details = Conditions(object)
				finding.Below = append(finding.Below, composedOf(ctx, client, object)...)
			}
		}
		Findings(finding.Below).enrich(ctx, client, budget)
	}
}

func logOf(ctx context.Context, client *kube.Client, finding Finding) []string {
	// A container that restarts meanwhile moves its log from one run to the other.
	for _, previous := range []bool{finding.Previous, !finding.Previous} {
		options := &corev1.PodLogOptions{
			Container: finding.Container, Previous: previous,
			TailLines: new(int64(logLines)), LimitBytes: new(int64(16 << 10)),
		}
		log, err := client.CoreV1().Pods(finding.Object.Namespace).GetLogs(finding.Object.Name, options).DoRaw(ctx)
		log = bytes.TrimSpace(log)
		// The kubelet answers so, with a status of success, when the container is gone.
		if err == nil && len(log) > 0 && !bytes.HasPrefix(log, []byte("unable to retrieve container logs")) {
			return strings.Split(string(log), "\n")
		}
	}
	return nil
}

// Conditions returns a resource's failing conditions: Crossplane's for packages, composites and
// managed resources, which many other operators use too.
func Conditions(object *unstructured.Unstructured) []string {
	resource := composed.Unstructured{Unstructured: *object}
	var lines []string
	for _, kind := range []xpv2.ConditionType{
		"Installed", "Healthy", "Established", xpv2.TypeSynced, "LastAsyncOperation", xpv2.TypeReady,
	} {
		if condition := resource.GetCondition(kind); condition.Status != corev1.ConditionTrue && condition.Reason != "" {
			line := fmt.Sprintf("%s is %s (%s): %s", kind, condition.Status, condition.Reason, condition.Message)
			lines = append(lines, strings.TrimSuffix(line, ": "))
		}
	}
	return lines
}

// composedOf returns the failing resources of a Crossplane composite, whose own conditions only name them.
func composedOf(ctx context.Context, client *kube.Client, object *unstructured.Unstructured) Findings {
	var refs []corev1.ObjectReference
	for _, path := range []string{"spec.crossplane.resourceRefs", "spec.resourceRefs"} {
		_ = fieldpath.Pave(object.Object).GetValueInto(path, &refs) // most objects have neither
	}
	var findings Findings
	for _, reference := range refs[:min(len(refs), maxEnriched)] {
		ref := kube.Ref{
			Group: reference.GroupVersionKind().Group, Kind: reference.Kind,
			Namespace: cmp.Or(reference.Namespace, object.GetNamespace()), Name: reference.Name,
		}
		if part, err := client.Get(ctx, ref); err == nil && len(Conditions(part)) > 0 {
			findings = append(findings, Finding{Object: ref, Text: "not ready"})
		}
	}
	return findings
}
