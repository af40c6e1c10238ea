package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// A restored cluster starts with the saved admission webhooks and without their pods. Those pods can't start before
// Kubernetes' own, which a webhook may have to admit. So for the time of the restore, each webhook and each admission
// policy gets a match condition that narrows it to the new pods of ordinary workloads. Those wait until the webhook
// answers, and so get all that it would add to them or refuse.

// The names of that condition. The second also says that the webhook's failurePolicy was Ignore. It is Fail meanwhile,
// or pods that are made before the webhook answers would lack, say, their sidecar.
const (
	narrowedCondition       = "minikube.pulumi.com/restoring"
	narrowedIgnoreCondition = "minikube.pulumi.com/restoring-ignore"
)

// webhook is the part that validating and mutating webhooks have in common.
type webhook struct {
	service       *admissionv1.ServiceReference
	conditions    *[]admissionv1.MatchCondition
	failurePolicy **admissionv1.FailurePolicyType
	mutates       bool
}

// NarrowAdmission adds the condition. It returns the workloads that serve the webhooks, as the saved pods show them.
func (c *Client) NarrowAdmission(ctx context.Context) (Workloads, error) {
	backends, err := c.webhookBackends(ctx)
	if err != nil {
		return nil, err
	}
	expression := narrowingExpression(backends)
	err = c.editAdmission(ctx, func(hook webhook) bool {
		if slices.ContainsFunc(*hook.conditions, isNarrowing) {
			return false
		}
		condition := admissionv1.MatchCondition{Name: narrowedCondition, Expression: expression}
		ignores := *hook.failurePolicy != nil && **hook.failurePolicy == admissionv1.Ignore
		if hook.mutates && ignores && len(backends[nameOf(hook.service)].ready) > 0 {
			condition.Name = narrowedIgnoreCondition
			*hook.failurePolicy = new(admissionv1.Fail)
		}
		*hook.conditions = append(*hook.conditions, condition)
		return true
	})
	serving := Workloads{}
	for _, backend := range backends {
		maps.Copy(serving, backend.ready)
	}
	return serving, err
}

// WidenAdmission undoes NarrowAdmission.
func (c *Client) WidenAdmission(ctx context.Context) error {
	return c.editAdmission(ctx, func(hook webhook) bool {
		i := slices.IndexFunc(*hook.conditions, isNarrowing)
		if i < 0 {
			return false
		}
		if (*hook.conditions)[i].Name == narrowedIgnoreCondition {
			*hook.failurePolicy = new(admissionv1.Ignore)
		}
		*hook.conditions = slices.Delete(*hook.conditions, i, i+1)
		return true
	})
}

func isNarrowing(condition admissionv1.MatchCondition) bool {
	return condition.Name == narrowedCondition || condition.Name == narrowedIgnoreCondition
}

func nameOf(service *admissionv1.ServiceReference) string {
	if service == nil {
		return ""
	}
	return service.Namespace + "/" + service.Name
}

// backend is the Service of a webhook, with the workloads behind it that were ready.
type backend struct {
	service *corev1.Service
	ready   Workloads
}

// webhookBackends returns the backends by NAMESPACE/NAME. It leaves out a Service that is missing or selects no pods.
func (c *Client) webhookBackends(ctx context.Context) (map[string]backend, error) {
	var references []*admissionv1.ServiceReference
	err := c.editAdmission(ctx, func(hook webhook) bool {
		if hook.service != nil {
			references = append(references, hook.service)
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	backends := map[string]backend{}
	for _, reference := range references {
		service, err := c.CoreV1().Services(reference.Namespace).Get(ctx, reference.Name, metav1.GetOptions{})
		if UnlessNotFound(err) != nil {
			return nil, err
		}
		if err != nil || len(service.Spec.Selector) == 0 {
			continue
		}
		selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
		pods, err := c.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		backends[nameOf(reference)] = backend{service: service, ready: ReadyAmong(pods.Items)}
	}
	return backends, nil
}

// narrowingExpression is true for the creation of a pod that no webhook needs in order to answer. Webhooks need their
// own pods, those of kube-system, and a network plugin's, which use the node's network.
func narrowingExpression(backends map[string]backend) string {
	terms := []string{
		`request.kind.kind == "Pod"`,
		`request.operation == "CREATE"`,
		`request.namespace != "kube-system"`,
		`!(has(object.spec.hostNetwork) && object.spec.hostNetwork)`,
	}
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		service := backends[name].service
		selected := []string{fmt.Sprintf("request.namespace == %q", service.Namespace), "has(object.metadata.labels)"}
		for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
			selected = append(selected, fmt.Sprintf("%[1]q in object.metadata.labels && object.metadata.labels[%[1]q] == %[2]q", key, service.Spec.Selector[key]))
		}
		terms = append(terms, "!("+strings.Join(selected, " && ")+")")
	}
	return strings.Join(terms, " && ")
}

// editAdmission gives edit each webhook and each policy, and writes back those for which it reports a change.
func (c *Client) editAdmission(ctx context.Context, edit func(webhook) bool) error {
	for _, editKind := range []func(context.Context, func(webhook) bool) error{c.editValidating, c.editMutating, c.editPolicies} {
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return editKind(ctx, edit) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) editValidating(ctx context.Context, edit func(webhook) bool) error {
	configurations := c.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	listed, err := configurations.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, configuration := range listed.Items {
		changed := false
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			if edit(webhook{service: hook.ClientConfig.Service, conditions: &hook.MatchConditions, failurePolicy: &hook.FailurePolicy}) {
				changed = true
			}
		}
		if !changed {
			continue
		}
		if _, err := configurations.Update(ctx, &configuration, metav1.UpdateOptions{}); UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (c *Client) editMutating(ctx context.Context, edit func(webhook) bool) error {
	configurations := c.AdmissionregistrationV1().MutatingWebhookConfigurations()
	listed, err := configurations.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, configuration := range listed.Items {
		changed := false
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			if edit(webhook{service: hook.ClientConfig.Service, conditions: &hook.MatchConditions, failurePolicy: &hook.FailurePolicy, mutates: true}) {
				changed = true
			}
		}
		if !changed {
			continue
		}
		if _, err := configurations.Update(ctx, &configuration, metav1.UpdateOptions{}); UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (c *Client) editPolicies(ctx context.Context, edit func(webhook) bool) error {
	policies := c.AdmissionregistrationV1().ValidatingAdmissionPolicies()
	listed, err := policies.List(ctx, metav1.ListOptions{})
	if err != nil {
		return UnlessNotFound(err) // Kubernetes has them since 1.30
	}
	for _, policy := range listed.Items {
		if !edit(webhook{conditions: &policy.Spec.MatchConditions, failurePolicy: &policy.Spec.FailurePolicy}) {
			continue
		}
		if _, err := policies.Update(ctx, &policy, metav1.UpdateOptions{}); UnlessNotFound(err) != nil {
			return err
		}
	}
	return nil
}
