package testplatform

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
)

// The images that do not simply run. A container of any other is ready at once, and seems to have been for an hour.
const (
	// MissingImage cannot be pulled.
	MissingImage = "example.test/missing"
	// CrashingImage is ready for a second, and from then on exits with code 3.
	CrashingImage = "example.test/crashing"
	// PassingImage ends at once, with code 0. Its pod must not restart it.
	PassingImage = "example.test/passing"
	// FailingImage does the same with code 4.
	FailingImage = "example.test/failing"
)

const provisioner = "example.test/volumes"

// node stands for the scheduler, a kubelet and a volume provisioner. A volume has no content:
// the data of a claim is there for as long as its PersistentVolume is.
type node struct {
	client  kubernetes.Interface
	cached  coreinformers.Interface
	started map[types.UID]time.Time
}

func startNode(t *testing.T, client kubernetes.Interface) {
	factory, passes := informers.NewSharedInformerFactory(client, 0), newLoop()
	n := &node{client: client, cached: factory.Core().V1(), started: map[types.UID]time.Time{}}
	passes.follow(n.cached.Pods().Informer())
	passes.follow(n.cached.PersistentVolumeClaims().Informer())
	passes.follow(n.cached.PersistentVolumes().Informer())
	factory.Start(t.Context().Done())
	passes.run(t, "the node", n.pass)
}

func (n *node) pass(ctx context.Context) (errs []error) {
	// A lister does not fail.
	pods, _ := n.cached.Pods().Lister().List(labels.Everything())
	claims, _ := n.cached.PersistentVolumeClaims().Lister().List(labels.Everything())
	volumes, _ := n.cached.PersistentVolumes().Lister().List(labels.Everything())
	for _, pod := range pods {
		errs = append(errs, n.runPod(ctx, pod))
	}
	for _, claim := range claims {
		// Kubernetes asks for a new volume only when it has found none that fits.
		if claim.Spec.VolumeName == "" && claim.Annotations["volume.kubernetes.io/storage-provisioner"] == provisioner {
			errs = append(errs, n.provision(ctx, claim))
		}
	}
	for _, volume := range volumes {
		if volume.Status.Phase == corev1.VolumeReleased && volume.DeletionTimestamp == nil &&
			volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
			errs = append(errs, n.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, metav1.DeleteOptions{}))
		}
	}
	return errs
}

func (n *node) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	name := "pvc-" + string(claim.UID)
	_, err := n.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": provisioner},
		},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              *claim.Spec.StorageClassName,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.test", VolumeHandle: name},
			},
		},
	}, metav1.CreateOptions{})
	return err
}

func (n *node) runPod(ctx context.Context, pod *corev1.Pod) (err error) {
	api := n.client.CoreV1().Pods(pod.Namespace)
	unbound := func(volume corev1.Volume) bool {
		if volume.PersistentVolumeClaim == nil {
			return false
		}
		claims := n.cached.PersistentVolumeClaims().Lister().PersistentVolumeClaims(pod.Namespace)
		claim, err := claims.Get(volume.PersistentVolumeClaim.ClaimName)
		return err != nil || claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil
	}
	switch {
	case pod.DeletionTimestamp != nil:
		options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
		options.GracePeriodSeconds = new(int64(0))
		err = api.Delete(ctx, pod.Name, *options)
	case pod.Spec.NodeName != "":
		if status := n.statusOf(pod); !equality.Semantic.DeepEqual(status, pod.Status) {
			pod = pod.DeepCopy()
			pod.Status = status
			_, err = api.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		}
	case !slices.ContainsFunc(pod.Spec.Volumes, unbound):
		// Only a pod that has a node keeps its claims from being deleted. The Node need not exist.
		err = api.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Name: "node"},
		}, metav1.CreateOptions{})
	}
	return err
}

func (n *node) statusOf(pod *corev1.Pod) corev1.PodStatus {
	if len(pod.Status.ContainerStatuses) == 0 {
		n.started[pod.UID] = time.Now()
	}
	started := n.started[pod.UID]
	status := corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: pod.Status.QOSClass}
	ready, since := corev1.ConditionTrue, metav1.NewTime(started.Add(-time.Hour)).Rfc3339Copy()
	for _, container := range pod.Spec.Containers {
		state := corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ContainerID: fmt.Sprint("test://", pod.UID, container.Name),
		}
		if container.Image == CrashingImage {
			since, state.RestartCount = metav1.NewTime(started).Rfc3339Copy(), int32(time.Since(started)/time.Second)
		}
		switch {
		case container.Image == MissingImage:
			status.Phase, ready = corev1.PodPending, corev1.ConditionFalse
			state.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: MissingImage + ": not found"}
		case container.Image == PassingImage:
			status.Phase, ready = corev1.PodSucceeded, corev1.ConditionFalse
			state.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed"}
		case container.Image == FailingImage:
			status.Phase, ready = corev1.PodFailed, corev1.ConditionFalse
			state.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: 4, Reason: "Error"}
		case state.RestartCount > 0:
			ready = corev1.ConditionFalse
			state.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
			state.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 3, Reason: "Error"}
		default:
			state.Ready, state.State.Running = true, &corev1.ContainerStateRunning{StartedAt: since}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, state)
	}
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: since},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: since},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: since},
	}
	return status
}
