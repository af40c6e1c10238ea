package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// A restored cluster starts with the saved admission webhooks, but without their pods. Those pods can't start before
// Kubernetes' own pods, which a webhook may in turn have to admit. To break that cycle, each webhook and each admission
// policy gets a match condition during the restore, which narrows it to the new pods of ordinary workloads. Those pods
// wait until the webhook answers, so it still changes or refuses them as usual.

// These are the two names of that match condition. The second also records that the webhook's failurePolicy was Ignore.
// It is Fail during the restore, or pods that are created before the webhook answers would lack, say, their sidecar.
const (
	narrowedCondition       = "minikube.pulumi.com/restoring"
	narrowedIgnoreCondition = "minikube.pulumi.com/restoring-ignore"
)

// webhook points to the fields that validating webhooks, mutating webhooks and admission policies have in common.
type webhook struct {
	// service is nil for a policy, and for a webhook that is called by URL.
	service       *admissionv1.ServiceReference
	conditions    *[]admissionv1.MatchCondition
	failurePolicy **admissionv1.FailurePolicyType
	mutates       bool
}

func (w webhook) ignoresFailures() bool {
	policy := *w.failurePolicy
	return policy != nil && *policy == admissionv1.Ignore
}

// webhookEdit may change a webhook, and reports whether it did.
type webhookEdit func(webhook) (changed bool)

// NarrowAdmission adds the match condition to every webhook and policy. It returns the workloads that serve the
// webhooks, with the number of their pods that were ready in the snapshot.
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
		wasServing := len(backends[serviceKey(hook.service)].ready) > 0
		if hook.mutates && hook.ignoresFailures() && wasServing {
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

// serviceKey returns the NAMESPACE/NAME of a webhook's Service, or "" if it has none.
func serviceKey(service *admissionv1.ServiceReference) string {
	if service == nil {
		return ""
	}
	return service.Namespace + "/" + service.Name
}

// backend is a webhook's Service, with the ready pods of the workloads behind it.
type backend struct {
	service *corev1.Service
	ready   Workloads
}

// webhookBackends returns the backends by NAMESPACE/NAME. It leaves out a Service that is missing or selects no pods.
func (c *Client) webhookBackends(ctx context.Context) (map[string]backend, error) {
	// This edit changes nothing. It only visits the webhooks.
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
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if len(service.Spec.Selector) == 0 {
			continue
		}

		selector := metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
		pods, err := c.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		backends[serviceKey(reference)] = backend{service: service, ready: ReadyAmong(pods.Items)}
	}
	return backends, nil
}

// narrowingExpression returns the CEL expression of the match condition. It is true for the creation of a pod that no
// webhook needs in order to answer. Webhooks need their own pods, those of kube-system, and those of a network plugin,
// which are recognised by their use of the node's network.
func narrowingExpression(backends map[string]backend) string {
	terms := []string{
		`request.kind.kind == "Pod"`,
		`request.operation == "CREATE"`,
		`request.namespace != "kube-system"`,
		`!(has(object.spec.hostNetwork) && object.spec.hostNetwork)`,
	}
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		terms = append(terms, "!("+selectionExpression(backends[name].service)+")")
	}
	return strings.Join(terms, " && ")
}

// selectionExpression returns a CEL expression that is true for a pod that the Service selects.
func selectionExpression(service *corev1.Service) string {
	const hasLabel = "%[1]q in object.metadata.labels && object.metadata.labels[%[1]q] == %[2]q"
	terms := []string{fmt.Sprintf("request.namespace == %q", service.Namespace), "has(object.metadata.labels)"}
	for _, key := range slices.Sorted(maps.Keys(service.Spec.Selector)) {
		terms = append(terms, fmt.Sprintf(hasLabel, key, service.Spec.Selector[key]))
	}
	return strings.Join(terms, " && ")
}

// editAdmission calls edit for each webhook and each policy, and writes back those that it has changed.
func (c *Client) editAdmission(ctx context.Context, edit webhookEdit) error {
	kinds := []func(context.Context, webhookEdit) error{c.editValidating, c.editMutating, c.editPolicies}
	for _, editKind := range kinds {
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return editKind(ctx, edit) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) editValidating(ctx context.Context, edit webhookEdit) error {
	configurations := c.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	listed, err := configurations.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, configuration := range listed.Items {
		changed := false
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			fields := webhook{
				service:       hook.ClientConfig.Service,
				conditions:    &hook.MatchConditions,
				failurePolicy: &hook.FailurePolicy,
			}
			if edit(fields) {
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

func (c *Client) editMutating(ctx context.Context, edit webhookEdit) error {
	configurations := c.AdmissionregistrationV1().MutatingWebhookConfigurations()
	listed, err := configurations.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, configuration := range listed.Items {
		changed := false
		for i := range configuration.Webhooks {
			hook := &configuration.Webhooks[i]
			fields := webhook{
				service:       hook.ClientConfig.Service,
				conditions:    &hook.MatchConditions,
				failurePolicy: &hook.FailurePolicy,
				mutates:       true,
			}
			if edit(fields) {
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

func (c *Client) editPolicies(ctx context.Context, edit webhookEdit) error {
	policies := c.AdmissionregistrationV1().ValidatingAdmissionPolicies()
	listed, err := policies.List(ctx, metav1.ListOptions{})
	if err != nil {
		return UnlessNotFound(err) // Kubernetes has admission policies only since 1.30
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
