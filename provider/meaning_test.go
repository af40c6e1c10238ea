package provider

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func seeded(t *testing.T, property func(*rapid.T)) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// typed returns the text as a user might type it: perhaps in upper case, and with spaces around it.
func typed(t *rapid.T, text string) string {
	return pick(t, "", " ") + pick(t, text, strings.ToUpper(text)) + pick(t, "", "\t ")
}

// subset returns the entries that n's bits select, in any order and with repeats.
func subset(t *rapid.T, n int, entries ...string) []any {
	var chosen []any
	for i, entry := range entries {
		if n>>i&1 == 1 {
			chosen = append(chosen, slices.Repeat([]any{" " + entry}, pick(t, 1, 2))...)
		}
	}
	return rapid.Permutation(chosen).Draw(t, "order")
}

// spellings has a function for each option, which returns a random spelling of the option's nth value.
var spellings = map[string]func(t *rapid.T, n int) any{
	"memory": func(t *rapid.T, n int) any {
		gigabytes := fmt.Sprint(n+1, "") + pick(t, "", " ") + pick(t, "g", "gb", "gi", "gib")
		megabytes := fmt.Sprint((n+1)*1024) + pick(t, "", "m", " mb")
		return pick[any](t, float64((n+1)*1024), typed(t, gigabytes), typed(t, megabytes))
	},
	"cpus": func(t *rapid.T, n int) any { return pick[any](t, float64(n+1), typed(t, fmt.Sprint(n+1))) },
	"waitTimeout": func(t *rapid.T, n int) any {
		span := time.Duration(n+1) * 30 * time.Second
		return pick[any](t, span.Minutes(), typed(t, span.String()), typed(t, fmt.Sprint(span.Seconds(), " s")))
	},
	"kubernetesVersion": func(t *rapid.T, n int) any {
		return typed(t, fmt.Sprintf("%s1.%d.%d", pick(t, "", "v"), 30+n/4, n%4))
	},
	"addons": func(t *rapid.T, n int) any {
		return subset(t, n, "ingress", "Dashboard", "metallb", "registry")
	},
	"apiserverIps": func(t *rapid.T, n int) any {
		return subset(t, n, "192.0.2.1", "192.0.2.10", pick(t, "2001:db8::1", "2001:DB8:0::1"), "::1")
	},
	"extraConfig": func(t *rapid.T, n int) any {
		return subset(t, n, pick(t, "kubelet.a=1,2", "Kubelet.--a = 1,2"), "kubelet.ab=1", "apiserver.a=x=y", "etcd.a=")
	},
	"featureGates": func(t *rapid.T, n int) any {
		var gates []string
		for _, gate := range subset(t, n, "A="+pick(t, "true", "True", "1"), "AB=false", "C = true", "D=false") {
			gates = append(gates, gate.(string))
		}
		return strings.Join(gates, ",")
	},
	"loadBalancerRange": func(t *rapid.T, n int) any {
		first := fmt.Sprint("192.168.49.", n*8)
		last := fmt.Sprint("192.168.49.", n*8+7)
		return typed(t, pick(t, first+"-"+last, last+" - "+first, first+"/29", last+"/29"))
	},
	"addonSettings": func(t *rapid.T, n int) any {
		aliases := subset(t, n, "a.test", pick(t, "b.test", "B.Test"))
		registry := fmt.Sprint(pick(t, "", "https://"), "m.test/", n/4, pick(t, "", "/"))
		return inputs{
			typed(t, "registry-aliases"): inputs{typed(t, "aliases"): aliases},
			typed(t, "metallb"):          inputs{"registries": inputs{typed(t, "Speaker"): registry}},
		}
	},
	"imageRepository": func(t *rapid.T, n int) any {
		return typed(t, fmt.Sprintf("%sregistry.test/k%d%s", pick(t, "", "https://"), n, pick(t, "", "/")))
	},
}

func TestValuesDifferExactlyWhenTheirMeaningsDo(t *testing.T) {
	library := linked.Builtin()
	for name, spell := range spellings {
		t.Run(name, func(t *testing.T) {
			seeded(t, func(t *rapid.T) {
				a := rapid.IntRange(0, 15).Draw(t, "a")
				b := pick(t, a, rapid.IntRange(0, 15).Draw(t, "b"))
				first := library.Parse(inputs{name: spell(t, a)})
				second := library.Parse(inputs{name: spell(t, b)})
				require.Empty(t, slices.Concat(first.Failures, second.Failures))
				require.Equal(t, a == b, first.Values[name].Equal(second.Values[name]))
			})
		})
	}
}

func TestAnyTextIsRefusedOrHasAStableMeaning(t *testing.T) {
	library := linked.Builtin()
	texts := rapid.OneOf(
		rapid.String(),
		rapid.StringMatching(`[-a-z0-9 .:/=,"$]{0,12}`),
		rapid.StringMatching(`[0-9]{1,22}(\.[0-9]+)?[gmhs]?`),
	)
	seeded(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		for _, o := range options.All {
			var input any = text
			if o.Syntax.Type == options.List {
				input = list(text)
			}
			value := rules.Check(&library, inputs{o.Name: input}).Values[o.Name]
			require.Equal(t, value, library.Normalize(o, value), o.Name)
		}
	})
}

func TestEveryDefaultPassesItsOwnCheck(t *testing.T) {
	library := linked.Builtin()
	for _, o := range options.All {
		if value := library.BuiltinDefault(o); value != nil {
			parsed := library.Parse(protocol.PlainMap(properties(inputs{o.Name: o.Input(value)})))
			require.Empty(t, parsed.Failures, o.Name)
		}
	}
	apiserverName := library.BuiltinDefault(options.Named("apiserverName"))
	require.Equal(t, options.Value{"minikubeCA"}, apiserverName, "minikube compares it by letter case")
}

func TestAutoNamesAreValidAndDifferBetweenStacks(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		resource := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a-zM0-9._]{0,80}`)).Draw(t, "resource")
		name := options.AutoName(resource, string(urn("dev", clusterToken, resource)))
		require.NoError(t, options.CheckName(name))
		require.NotEqual(t, name, options.AutoName(resource, string(urn("prod", clusterToken, resource))))
	})
}

func TestSpellingsFromPublicConfigurations(t *testing.T) {
	library := linked.Builtin()
	for _, c := range []struct {
		name  string
		given any
		want  options.Value
	}{
		{"addons", list("registry, ingress,"), options.Value{"ingress", "registry"}},
		{"wait", list("false"), options.Value{"none"}},
		{"wait", list("true"), options.Value{"all"}},
		{"wait", list("apiserver,system_pods"), options.Value{"apiserver", "system_pods"}},
		{"memory", "4000m", options.Value{"4000mb"}},
		{"diskSize", "60GB", options.Value{"61440mb"}},
		{"subnet", "192.168.60.0", options.Value{"192.168.60.0"}},
		{"ports", list("30000-30010:30000-30010,80:80"), options.Value{"30000-30010:30000-30010", "80:80"}},
		{"dockerEnv", list("HTTP_PROXY=", "NO_PROXY=a,b"), options.Value{"HTTP_PROXY=", "NO_PROXY=a,b"}},
		{"mountString", "/srv/app:/database", options.Value{"/srv/app:/database"}},
	} {
		parsed := rules.Check(&library, map[string]any{c.name: c.given})
		require.Empty(t, parsed.Failures)
		require.Equal(t, c.want, parsed.Values[c.name])
	}
	for bare, want := range map[string]string{
		"192.168.60.0": "192.168.60.0/24",
		"172.20.0.0":   "172.20.0.0/16",
		"10.1.0.0":     "10.0.0.0/8",
	} {
		require.Equal(t, want, options.NodeNetwork(nil, options.Value{bare}).String())
	}
}
