package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Load is a request to copy images from the container engine to every node of a cluster.
type Load struct {
	// Pass has the cluster's name, which may be empty as in a Locator.
	*Pass
	Images []string
	// NoRestart leaves the pods that run an earlier image of the same name.
	NoRestart bool
}

// Execute returns once what has been restarted runs the new images.
func (l Load) Execute(ctx context.Context) error {
	_, err := l.within(ctx, func(ctx context.Context) (*Result, error) {
		full, err := l.check(ctx)
		if err != nil {
			return nil, err
		}
		r := l.Run
		if r.Name, err = (Locator{Name: l.Name}).Choose(ctx); err != nil {
			return nil, err
		} else if l.Name == "" {
			r.Reporter.Note(UnnamedCluster(r.Name))
		}
		r.began, r.env = time.Now(), &environment.Environment{}
		defer r.env.Close()
		return nil, l.load(ctx, r, full)
	})
	return err
}

// check returns the full name of each image.
func (l Load) check(ctx context.Context) (full []string, _ error) {
	problems := slices.Clone(l.Problems)
	for _, image := range l.Images {
		name, err := imagecache.FullName(image)
		if full = append(full, name); err != nil || strings.Contains(image, "sha256:") {
			problems.Errorf(problem.Place{}, "%q is not an image's name: write NAME:TAG, in lower case", image)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	engine, err := cluster.Connect(ctx, l.Reporter.Debug)
	if err != nil {
		return nil, err
	}
	for _, image := range l.Images {
		if err := engine.CheckImage(ctx, image); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			problems.Errorf(problem.Place{}, "%v", err)
		}
	}
	return full, problems.Err()
}

func (l Load) load(ctx context.Context, r Run, full []string) error {
	cluster, err := r.openCluster(ctx)
	if err != nil {
		return err
	}
	loader, err := able[target.ImageLoader](ctx, cluster)
	if err != nil {
		return err
	}
	for i, image := range l.Images {
		copyToNodes := func(func(string)) error { return loader.LoadImage(ctx, image, full[i]) }
		if err := progress.Step(r.Reporter, image, copyToNodes); err != nil {
			return err
		}
		if strings.HasSuffix(full[i], ":latest") {
			r.Reporter.Warn("pods pull " + full[i] + " from its registry all the same, " +
				"unless they have imagePullPolicy: IfNotPresent")
		}
	}
	if l.NoRestart {
		return nil
	}
	status, err := cluster.Inspect(ctx)
	if err == nil && status.State != target.Running {
		err = stopped(r.Name)
	}
	if err == nil {
		err = r.env.Attach(ctx, status.Client)
	}
	if err != nil {
		return err
	}
	return r.restartUsers(ctx, loader, full)
}

// restartUsers restarts the workloads with a pod that names one of some images, and does not run it as it is now.
func (r Run) restartUsers(ctx context.Context, loader target.ImageLoader, images []string) error {
	ids := map[string][]string{}
	for _, image := range images {
		var err error
		if ids[image], err = loader.ImageIDs(ctx, image); err != nil {
			return err
		}
	}
	behind := map[types.UID]bool{}
	for _, pod := range r.env.Cluster.Pods.All() {
		behind[pod.UID] = isBehind(pod, ids)
	}
	var users []kube.Ref
	for _, workload := range r.env.Cluster.Workloads() {
		for _, pod := range r.env.Cluster.Pods.Under(workload.Ref) {
			if behind[pod.UID] && !slices.Contains(users, workload.Ref) {
				users = append(users, workload.Ref)
			}
			delete(behind, pod.UID)
		}
	}
	for _, pod := range r.env.Cluster.Pods.All() {
		if behind[pod.UID] && pod.Status.Phase == corev1.PodRunning {
			r.Reporter.Warn(fmt.Sprintf("Pod %s/%s runs the earlier image, and belongs to no Deployment, StatefulSet or "+
				"DaemonSet: delete it to have the new one", pod.Namespace, pod.Name))
		}
	}
	restarted, err := apply.Restart(ctx, r.env, r.Reporter, "uses a loaded image", users)
	if err != nil {
		return err
	}
	monitor := wait.NewMonitor(r.env.Cluster, r.Grace)
	return monitor.Explain(ctx, r.env.Client, r.began, apply.AwaitRestarts(ctx, r.env, monitor, r.Reporter, restarted))
}

// isBehind reports whether a new pod would run another image than this one does. ids are by an image's full name.
func isBehind(pod *corev1.Pod, ids map[string][]string) bool {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	containers := observe.Containers(pod.Spec)
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(containers, func(c corev1.Container) bool {
		name, _ := imagecache.FullName(c.Image) // One that is not valid has not been loaded.
		return ids[name] != nil && c.ImagePullPolicy != corev1.PullAlways &&
			!slices.ContainsFunc(statuses, func(status corev1.ContainerStatus) bool {
				return status.Name == c.Name && slices.Contains(ids[name], status.ImageID)
			})
	})
}

// pointAtEngine adds to each image that cannot be pulled that the container engine has it, if it does.
func pointAtEngine(ctx context.Context, unready []wait.Unready) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	connect := sync.OnceValues(func() (*cluster.Engine, error) { return cluster.Connect(ctx, nil) })
	for _, one := range unready {
		one.Findings.AdviseOnImages(func(image string) string {
			if engine, err := connect(); err == nil && !strings.HasPrefix(image, "-") && engine.CheckImage(ctx, image) == nil {
				return fmt.Sprintf("%s has this image: `idpbuilder load %s` gives it to the nodes, for pods with "+
					"imagePullPolicy: IfNotPresent", engine.Program(), image)
			}
			return ""
		})
	}
}
