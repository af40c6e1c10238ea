package nodepool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// Taint keeps pods that don't tolerate it off a pool's nodes.
type Taint struct {
	Key    string  `pulumi:"key"`
	Value  *string `pulumi:"value,optional"`
	Effect string  `pulumi:"effect"`
}

// Annotate describes a taint.
func (t *Taint) Annotate(a infer.Annotator) {
	a.Describe(&t.Key, "The key that a toleration must match.")
	a.Describe(&t.Value, "The value that a toleration must match, if any.")
	a.Describe(&t.Effect, "`NoSchedule`, `PreferNoSchedule` or `NoExecute`.")
}

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

// parseTaints returns the taints sorted and without repeats, and adds what is wrong with them to problems.
func parseTaints(given []Taint, problems *protocol.Problems) []home.Taint {
	if len(given) > options.MaxEntries {
		problems.Addf("taints", "has %d entries; the limit is %d", len(given), options.MaxEntries)
		return nil
	}

	var taints []home.Taint
	for _, taint := range given {
		taints = append(taints, taint.parse(problems))
	}
	slices.SortFunc(taints, func(a, b home.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
	})
	taints = slices.Compact(taints)

	for i := 1; i < len(taints); i++ {
		if taints[i].Key == taints[i-1].Key && taints[i].Effect == taints[i-1].Effect {
			problems.Addf("taints", "gives %q two values for one effect; keep one", taints[i].Key)
		}
	}
	return taints
}

// parse returns the taint as Kubernetes spells it. The effect may be given in any letter case.
func (t Taint) parse(problems *protocol.Problems) home.Taint {
	taint := home.Taint{Key: strings.TrimSpace(t.Key), Value: protocol.Text(t.Value)}
	checkKeyAndValue("taints", taint.Key, taint.Value, problems)

	for _, effect := range taintEffects {
		if strings.EqualFold(effect, strings.TrimSpace(t.Effect)) {
			taint.Effect = effect
			return taint
		}
	}
	problems.Addf("taints",
		"the effect %q of %q is not one of %s", t.Effect, taint.Key, strings.Join(taintEffects, ", "))
	return taint
}
