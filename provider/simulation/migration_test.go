package simulation

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// asFormat1 rewrites the record as the released plugin would have left it, with the fields that only it had.
func (s *stack) asFormat1(former inputs) {
	path := s.site.Home.ProfilePath("ours", home.RecordFile)
	var record inputs
	data, err := os.ReadFile(path)
	require.NoError(s.t, err)
	require.NoError(s.t, json.Unmarshal(data, &record))
	record["format"] = 1
	pools, _ := record["pools"].(inputs)
	for name, value := range former {
		if field, ofPool := strings.CutPrefix(name, "pool."); ofPool {
			pools["batch"].(inputs)[field] = value
		} else {
			record[name] = value
		}
	}
	require.NoError(s.t, home.WriteJSON(path, record))
}

func TestARecordOfFormat1IsFinishedFromWhereItWasCutOff(t *testing.T) {
	withPool := func(s *stack) { s.pool = batchPool(1); s.upTo(nil) }
	for name, c := range map[string]struct {
		setUp, change func(*stack)
		at            fault
		former        inputs
		// givenUp takes the program back to what it was.
		givenUp bool
	}{
		"a node that joins": {
			setUp:  oneNode,
			change: func(s *stack) { s.inputs["nodes"] = 2.0 },
			at:     fault{prefix: "create volume", after: true},
			former: inputs{"joiners": nil, "joining": "ours-m02"},
		},
		"a pool's node that joins": {
			setUp:  withPool,
			change: func(s *stack) { s.pool.Count = 2 },
			at:     fault{prefix: "create volume", after: true},
			former: inputs{"joiners": nil, "joining": "ours-m03"},
		},
		"a node that has left": {
			setUp:  twoNodes,
			change: func(s *stack) { s.inputs["nodes"] = 1.0 },
			at:     fault{prefix: "api delete nodes"},
			former: inputs{"departed": list("ours-m02")},
		},
		"a pool's resize": {
			setUp:  withPool,
			change: func(s *stack) { s.pool.Memory = options.Value{"3072mb"} },
			at:     fault{prefix: "limit"},
		},
		"retired marks": {
			setUp:  withPool,
			change: func(s *stack) { s.pool.LabelsAndTaints = home.LabelsAndTaints{} },
			at:     fault{prefix: "api update nodes"},
			former: inputs{
				"pool.remarking": nil, "pool.labels": nil, "pool.taints": nil,
				"pool.retiredLabels": list("tier"),
				"pool.retiredTaints": list(inputs{"key": "batch", "effect": "NoSchedule"}),
			},
		},
		"an upgrade": {
			setUp:   oneNode,
			change:  func(s *stack) { s.inputs["kubernetesVersion"] = "1.34.3" },
			at:      fault{prefix: "boot"},
			givenUp: true,
			former:  inputs{"before": nil, "priorVersion": "v1.33.4"},
		},
		"an addon half disabled": {
			setUp:   func(s *stack) { s.upTo(inputs{"addons": list("ingress")}) },
			change:  func(s *stack) { s.inputs["addons"] = nil },
			at:      fault{prefix: "set addon", after: true},
			givenUp: true,
			former:  inputs{"staleAddons": nil, "disabling": list("ingress")},
		},
		"a node being packed": {
			setUp:   oneNode,
			change:  func(s *stack) { s.inputs["ports"] = list("30080") },
			at:      fault{prefix: "pack", after: true},
			givenUp: true,
			former:  inputs{"packing": "ours"},
		},
		"a lost container": {
			setUp:  oneNode,
			change: func(s *stack) { s.removeNode("ours") },
			at:     fault{prefix: "apply settings"},
			former: inputs{"unfinished": nil, "reapply": true},
		},
		"a retired registry": {
			setUp:  func(s *stack) { s.upTo(inputs{"insecureRegistry": list("a.test")}) },
			change: func(s *stack) { s.inputs["insecureRegistry"] = nil },
			at:     fault{prefix: "retire"},
			former: inputs{"retiredRegistries": list("a.test")},
		},
		"a new range": {
			setUp:  func(s *stack) { s.upTo(inputs{"loadBalancer": true}) },
			change: func(s *stack) { s.inputs["loadBalancerRange"] = "192.168.49.100-192.168.49.110" },
			at:     fault{prefix: "set addon", after: true},
			former: inputs{"balancer": inputs{
				"range":    "192.168.49.100-192.168.49.110",
				"declared": "192.168.49.100-192.168.49.110",
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				c.setUp(s)
				id, data, undo := s.cluster.ID, s.plant("ours"), s.remember()
				c.change(s)
				c.at.nth, c.at.kill = 1, true
				s.failUp(nil, c.at)
				if s.asFormat1(c.former); c.givenUp {
					undo()
				}
				require.NotEqual(t, replacement, s.upTo(nil).cluster)
				require.Equal(t, id, s.cluster.ID)
				require.Equal(t, "ours", s.holder(data))
				require.Empty(t, s.packing)
			})
		})
	}
}
