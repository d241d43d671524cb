package schema

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	autoscalingvalidation "k8s.io/kubernetes/pkg/apis/autoscaling/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchvalidation "k8s.io/kubernetes/pkg/apis/batch/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"
)

type podOptions = corevalidation.PodValidationOptions

func addWorkloads(v validations) {
	addWorkload(v, func(d *apps.Deployment) *core.PodTemplateSpec { return &d.Spec.Template },
		appsvalidation.ValidateDeployment, appsvalidation.ValidateDeploymentUpdate)
	addWorkload(v, func(s *apps.ReplicaSet) *core.PodTemplateSpec { return &s.Spec.Template },
		appsvalidation.ValidateReplicaSet, appsvalidation.ValidateReplicaSetUpdate)
	addWorkload(v, func(s *apps.StatefulSet) *core.PodTemplateSpec { return &s.Spec.Template },
		createStatefulSet, appsvalidation.ValidateStatefulSetUpdate)
	addWorkload(v, func(s *apps.DaemonSet) *core.PodTemplateSpec { return &s.Spec.Template },
		appsvalidation.ValidateDaemonSet, updateDaemonSet)
	addWorkload(v, func(j *batch.Job) *core.PodTemplateSpec { return &j.Spec.Template }, createJob, updateJob)
	addWorkload(v, func(j *batch.CronJob) *core.PodTemplateSpec { return &j.Spec.JobTemplate.Spec.Template },
		batchvalidation.ValidateCronJobCreate, nil)
	addWorkload(v, func(c *core.ReplicationController) *core.PodTemplateSpec { return c.Spec.Template },
		corevalidation.ValidateReplicationController, nil)
	addWorkload(v, func(t *core.PodTemplate) *core.PodTemplateSpec { return &t.Template },
		corevalidation.ValidatePodTemplate, nil)
	add(v, createPod, updatePod)
	add(v, createAutoscaler, nil)
}

func addWorkload[T runtime.Object](v validations, template func(T) *core.PodTemplateSpec,
	create func(T, podOptions) field.ErrorList, update func(updated, old T, options podOptions) field.ErrorList,
) {
	var withOptions func(updated, old T) field.ErrorList
	if update != nil {
		withOptions = func(updated, old T) field.ErrorList {
			return update(updated, old, pod.GetValidationOptionsFromPodTemplate(template(updated), template(old)))
		}
	}
	add(v, func(object T) field.ErrorList {
		pod.DropDisabledTemplateFields(template(object), nil)
		return create(object, pod.GetValidationOptionsFromPodTemplate(template(object), nil))
	}, withOptions)
}

func createPod(p *core.Pod) field.ErrorList {
	// Admission has filled these in by now.
	p.Spec.ServiceAccountName = cmp.Or(p.Spec.ServiceAccountName, "default")
	p.Spec.Priority = cmp.Or(p.Spec.Priority, new(int32))
	p.Spec.PreemptionPolicy = cmp.Or(p.Spec.PreemptionPolicy, new(core.PreemptLowerPriority))
	pod.DropDisabledPodFields(p, nil)
	options := pod.GetValidationOptionsFromPodSpecAndMeta(&p.Spec, nil, &p.ObjectMeta, nil)
	options.ResourceIsPod = true
	return corevalidation.ValidatePodCreate(p, options)
}

func updatePod(updated, old *core.Pod) field.ErrorList {
	options := pod.GetValidationOptionsFromPodSpecAndMeta(&updated.Spec, &old.Spec, &updated.ObjectMeta, &old.ObjectMeta)
	options.ResourceIsPod = true
	return corevalidation.ValidatePodUpdate(updated, old, options)
}

func createStatefulSet(set *apps.StatefulSet, options podOptions) field.ErrorList {
	rolling := set.Spec.UpdateStrategy.RollingUpdate
	if rolling != nil && !feature.DefaultFeatureGate.Enabled(features.MaxUnavailableStatefulSet) {
		rolling.MaxUnavailable = nil
	}
	return appsvalidation.ValidateStatefulSet(set, options)
}

func updateDaemonSet(updated, old *apps.DaemonSet, options podOptions) field.ErrorList {
	// The server counts a template's revisions itself, and validates its own count.
	updated.Spec.Template, updated.Spec.TemplateGeneration = old.Spec.Template, old.Spec.TemplateGeneration
	return appsvalidation.ValidateDaemonSetUpdate(updated, old, options)
}

func createJob(job *batch.Job, options podOptions) field.ErrorList {
	if spec := &job.Spec; !ptr.Deref(spec.ManualSelector, false) {
		// The server makes up a selector and the labels for it, around those that the user gave.
		uid := string(job.UID)
		spec.Template.Labels = labels.Merge(labels.Set{
			batch.JobNameLabel: job.Name, batch.LegacyJobNameLabel: job.Name,
			batch.ControllerUidLabel: uid, batch.LegacyControllerUidLabel: uid,
		}, spec.Template.Labels)
		spec.Selector = new(ptr.Deref(spec.Selector, metav1.LabelSelector{}))
		spec.Selector.MatchLabels = labels.Merge(labels.Set{batch.ControllerUidLabel: uid}, spec.Selector.MatchLabels)
	}
	return batchvalidation.ValidateJob(job,
		batchvalidation.JobValidationOptions{PodValidationOptions: options, RequirePrefixedLabels: true})
}

func updateJob(updated, old *batch.Job, options podOptions) field.ErrorList {
	suspended := ptr.Deref(old.Spec.Suspend, false)
	return batchvalidation.ValidateJobUpdate(updated, old, batchvalidation.JobValidationOptions{
		PodValidationOptions: options, AllowMutableSchedulingDirectives: suspended,
		AllowMutablePodResources: suspended &&
			feature.DefaultFeatureGate.Enabled(features.MutablePodResourcesForSuspendedJobs),
	})
}

func createAutoscaler(autoscaler *autoscaling.HorizontalPodAutoscaler) field.ErrorList {
	behavior := autoscaler.Spec.Behavior
	if behavior != nil && !feature.DefaultFeatureGate.Enabled(features.HPAConfigurableTolerance) {
		for _, rules := range []*autoscaling.HPAScalingRules{behavior.ScaleUp, behavior.ScaleDown} {
			if rules != nil {
				rules.Tolerance = nil
			}
		}
	}
	options := autoscalingvalidation.HorizontalPodAutoscalerSpecValidationOptions{MinReplicasLowerBound: 1}
	options.ObjectMetricsValidationOptions.AllowEmptyAPIGroup = true
	target := autoscaler.Spec.ScaleTargetRef
	options.ScaleTargetRefValidationOptions.AllowEmptyAPIGroup = target.Kind == "ReplicationController"
	return autoscalingvalidation.ValidateHorizontalPodAutoscaler(autoscaler, options)
}
