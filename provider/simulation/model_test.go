package simulation

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

var seeds = flag.Uint64("seeds", 12, "how many histories TestRandomHistories tries")

const roundsPerHistory = 5

// snapshotPath is the Snapshot resource's, in the project's folder.
const snapshotPath = "dev.snapshot"

// TestRandomHistories takes stacks through random changes, mishaps and faults. The up after a fault
// must converge, no data may go that a preview did not announce, a cluster may lose its
// data only to a Delete, and destroy must leave nothing.
// To repeat one history: go test -run 'TestRandomHistories/^N$' -seeds N
func TestRandomHistories(t *testing.T) {
	for seed := uint64(1); seed <= *seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withStack(t, []string{otherDriver, containerDriver, containerDriver}[seed%3], func(t *testing.T, s *stack) {
				if seed%2 == 0 {
					s.inputs["containerRuntime"] = "docker"
				}
				s.parallel = seed%4 == 1
				s.enterProject()
				s.logIn("first", "a.test", "b.test")
				h := &history{stack: s, random: rand.New(rand.NewPCG(seed, 0))}
				h.backup = filepath.Join(t.TempDir(), "backup.snapshot")
				for range roundsPerHistory {
					h.round()
					if h.onVolumes() && len(h.machines()) == 1 && h.oneIn(3) {
						h.restore()
					} else if h.onVolumes() && h.values().Running() && h.oneIn(2) {
						h.resetClaim(h.someFault())
					}
				}
				h.end()
			})
		})
	}
}

type history struct {
	*stack
	random *rand.Rand
	// planted holds, by token, whose data must still be there.
	planted map[string]dataOwner
	// inContainers holds the tokens that must also be among their nodes' other files.
	inContainers map[string]bool
	// backup is the path of a file to restore.
	backup string
}

type dataOwner int

const (
	firstNode dataOwner = iota
	workerNode
	poolNode
)

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

// round goes from one converged state to the next.
func (h *history) round() {
	undo := h.remember()
	if h.cluster != nil && h.values().Running() && h.oneIn(2) {
		h.suffer(pick(h, mishaps...))
	}
	if h.cluster != nil && h.onVolumes() && len(h.machines()) == 1 && h.oneIn(3) {
		planned := &fault{nth: 1, prefix: pick(h, "rest", "export", "wake"), kill: true, after: h.oneIn(2)}
		h.t.Logf("save: %+v: %v", *planned, h.save(filepath.Join(h.t.TempDir(), "dev.snapshot"), planned))
	}
	requireBackupKept := h.disturbProject()
	for range 1 + h.random.IntN(3) {
		h.changeProgram()
	}
	err := h.checkedUp(h.someFault())
	if h.struck == "" {
		require.NoError(h.t, err)
	} else {
		if h.oneIn(3) {
			h.t.Log("the cluster's inputs are taken back")
			undo()
			h.dropWhatCannotBe()
		}
		h.recover()
	}
	h.requireConverged()
	requireBackupKept()
	require.Empty(h.t, h.packing, "images of nodes")
	for token := range h.planted {
		node := h.nodes[h.holder(token)]
		require.NotNil(h.t, node, "the %s is on no node", token)
		if h.inContainers[token] {
			require.Equal(h.t, token, node.files.data, "the %s is gone from outside the volume", token)
		}
	}
	h.plantEverywhere()
}

// disturbProject may move the project's folder, or lose the Snapshot's file. It returns a check that the file, if it
// stays, is saved over only for other triggers.
func (h *history) disturbProject() (requireBackupKept func()) {
	declared := h.others[snapshotKind]
	if declared == nil {
		return func() {}
	}
	if h.oneIn(2) {
		h.t.Log("the project moves")
		h.moveProject()
		// A run that changes nothing tells the cluster and the registry of their new checkout.
		_, _ = h.preview()
	}
	if h.oneIn(3) {
		h.t.Log("the snapshot's file is lost")
		require.NoError(h.t, os.Remove(snapshotPath))
		return func() {}
	}
	before := h.contentOf(snapshotPath)
	return func() {
		if now := h.others[snapshotKind]; now != nil && reflect.DeepEqual(now["triggers"], declared["triggers"]) {
			require.Equal(h.t, before, h.contentOf(snapshotPath), "the backup was saved over")
		}
	}
}

// restore replaces the cluster by one from its own snapshot.
func (h *history) restore() {
	saved, old := h.volumes[h.cluster.Name].data, h.cluster.ID
	require.NoError(h.t, h.save(h.backup, nil))
	h.inputs["fromSnapshot"], h.forced = h.backup, true
	_ = h.checkedUp(h.someFault())
	h.forced = h.cluster.ID == old
	if h.struck != "" {
		h.recover()
	}
	h.forced = false
	h.requireConverged()
	require.Equal(h.t, "a copy of the "+saved, h.volumes[h.cluster.Name].data)
	h.upTo(inputs{"fromSnapshot": nil})
	h.plantEverywhere()
}

var leftoverAdvice = regexp.MustCompile(`minikube delete -p (\w+)`)

// recover is the up after a fault. It follows the advice of the refusals that protect data.
func (h *history) recover() {
	err := h.checkedUp(nil)
	switch advice := leftoverAdvice.FindStringSubmatch(fmt.Sprint(err)); {
	case advice != nil && (!h.onVolumes() || len(h.replaced) > 0):
		h.deleteOutside(advice[1])
		h.must(h.site.Kubeconfig.Remove(advice[1]))
		maps.DeleteFunc(h.planted, func(token string, _ dataOwner) bool { return h.holder(token) == "" })
		err = h.checkedUp(nil)
	case strings.Contains(fmt.Sprint(err), "can no longer be taken back"):
		h.inputs["kubernetesVersion"] = "1.34.3"
		err = h.checkedUp(nil)
	}
	require.NoError(h.t, err)
}

func (h *history) onVolumes() bool { return h.inputs["driver"] == containerDriver }

// end destroys the stack, at times in the middle of a change.
func (h *history) end() {
	if h.oneIn(2) {
		h.changeProgram()
		_ = h.checkedUp(h.someFault())
		// Only an up finds what a first create has left, and Pulumi may have deleted first.
		if h.cluster == nil || h.others[registryKind] != nil && h.inState(registryKind) == nil {
			h.recover()
		}
	}
	planned := h.someFault()
	err := h.destroy(planned)
	h.t.Logf("destroy: %+v at %q: %v", *planned, h.struck, err)
	if h.struck != "" {
		err = h.destroy(nil)
	}
	require.NoError(h.t, err)
	h.requireNothingLeft()
}

func (h *history) changeProgram() {
	defer h.dropWhatCannotBe()
	if h.oneIn(4) {
		h.changePool()
		return
	}
	if h.onVolumes() && h.oneIn(3) {
		h.changeOthers()
		return
	}
	if h.cluster != nil && h.oneIn(5) {
		name := pick(h, slices.Sorted(maps.Keys(replacements))...)
		h.t.Log("replacement:", name)
		replacements[name](h.stack)
		return
	}
	changed := pick(
		h,
		inputs{"waitTimeout": pick(h, "5s", "9s")},
		inputs{"addons": pick(h, nil, list("ingress"), list("ingress", "metrics-server"))},
		inputs{"nodes": pick(h, 1.0, 2.0, 3.0)},
		inputs{"nodes": pick(h, 1.0, 2.0, 3.0)},
		inputs{"loadBalancerRange": pick[any](h, nil, "192.168.49.200-192.168.49.210", "192.168.49.128/28")},
		inputs{
			"addons":        list("metrics-server"),
			"addonSettings": pick(h, nil, metricsImage("a:1"), metricsImage("b:1")),
		},
		inputs{"files": policy(pick(h, "a", "b")), "extraConfig": pick(h, nil, list(policyFlag))},
		inputs{"files": nil, "extraConfig": nil},
		inputs{"registryLogins": pick(h, nil, list("a.test"), list("a.test", "b.test"))},
		inputs{"apiserverNames": pick(h, nil, list("a.test"))},
		inputs{"running": !h.oneIn(2)},
		inputs{"extraConfig": pick(h, nil, list("kubelet.max-pods=5"), list("apiserver.v=2"))},
		inputs{"kubernetesVersion": pick(h, "1.33.4", "1.34.3")},
		inputs{"memory": pick(h, "2g", "3g")},
		inputs{"insecureRegistry": pick(h, nil, list("a.test"))},
	)
	if h.inputs["containerRuntime"] == "docker" && h.oneIn(5) {
		changed = inputs{"dockerEnv": pick(h, nil, list("A=1"))}
	}
	if h.onVolumes() && h.oneIn(5) {
		changed = pick(h, inputs{"ports": pick(h, nil, list("30080"), list("30081"))}, inputs{"memory": "no-limit"})
	}
	if h.onVolumes() && h.oneIn(6) {
		changed = inputs{"mounts": pick(h, nil, mounted("."), mounted("..", "."))}
	}
	h.t.Log("change:", changed)
	h.change(changed)
}

func (h *history) changeOthers() {
	h.others = map[kind]inputs{
		imageKind:    {"name": "app:dev"},
		forwardKind:  {"service": "web", "port": 80.0},
		ingressKind:  {"domain": pick(h, "shop.localhost", "shop.test")},
		registryKind: {"name": "images"},
		snapshotKind: {"path": snapshotPath, "triggers": list(float64(h.serial))},
	}
	h.others[hostServiceKind] = hostServiceOf(pick(h, "api", "model"))
	for _, k := range []kind{imageKind, forwardKind, hostServiceKind, ingressKind, registryKind, snapshotKind} {
		if h.oneIn(3) {
			delete(h.others, k)
		}
	}
	if h.oneIn(2) {
		h.hostImage = imageID(h.unique("a new build"))
	}
	h.t.Log("others:", h.others)
}

// dropWhatCannotBe keeps the program to one that no preview refuses.
func (h *history) dropWhatCannotBe() {
	if !h.values().Running() {
		delete(h.others, imageKind)
	}
	// Pulumi deletes a pool only at the end of an up, so one that is still in the state counts too.
	hasPool := h.pool != nil || h.inState(poolKind) != nil
	if hasPool || h.values().NodeCount() > 1 || len(h.machines()) > 1 {
		delete(h.others, snapshotKind)
	}
}

func (h *history) changePool() {
	if h.pool != nil && h.oneIn(3) {
		h.pool = nil
	} else {
		h.pool = batchPool(pick(h, 1, 2))
		if h.oneIn(2) {
			h.pool.Labels, h.pool.Taints = map[string]string{"zone": "a"}, nil
		}
		if h.oneIn(4) && h.onVolumes() {
			h.pool.Name = "renamed"
		}
		if h.oneIn(4) {
			h.pool.Memory = options.Value{"3072mb"}
		}
	}
	h.t.Logf("pool: %+v", h.pool)
}

func (h *history) suffer(m mishap) {
	h.t.Log("mishap:", m.name)
	all := h.machines()
	m.happen(h.fake, h.cluster.Name, all[len(all)-1])
	maps.DeleteFunc(h.planted, func(token string, _ dataOwner) bool { return h.holder(token) == "" })
	maps.DeleteFunc(h.inContainers, func(token string, _ bool) bool { return h.nodes[h.holder(token)] == nil })
	if h.volumes[h.cluster.Name] == nil {
		clear(h.planted) // workers are of no use without the control plane's data
	}
}

// someFault prefers early calls, since many ups make few.
func (h *history) someFault() *fault {
	planned, reach := &fault{changesOnly: !h.oneIn(3), kill: h.oneIn(2), after: h.oneIn(2)}, pick(h, 3, 10, 20)
	if !planned.changesOnly {
		reach *= 3
	}
	planned.nth = 1 + h.random.IntN(reach)
	return planned
}

func (h *history) plantEverywhere() {
	h.planted = map[string]dataOwner{}
	for _, machine := range h.machines() {
		switch node := h.controlPlane(h.cluster.Name).node(machine); {
		case machine == h.cluster.Name:
			h.planted[h.plant(machine)] = firstNode
		case node == nil: // unregistered while the cluster is stopped, so nothing tells its pool
		case node.Labels[kube.PoolLabel] == "":
			h.planted[h.plant(machine)] = workerNode
		case h.values().Running(): // a stopped pool may still have nodes whose end was announced
			h.planted[h.plant(machine)] = poolNode
		}
	}
	h.inContainers = map[string]bool{}
	for token := range h.planted {
		h.inContainers[token] = true
	}
}

// checkedUp is an up that, failed or not, may lose only the data that its preview announced.
func (h *history) checkedUp(planned *fault) error {
	shown, err := h.preview()
	if err != nil {
		h.struck = ""
		return err
	}
	mayGo := map[dataOwner]int{workerNode: shown.fewerNodes, poolNode: shown.fewerPoolNodes}
	account := func() {
		for token, owner := range h.planted {
			if holder := h.holder(token); holder != "" {
				// A node that was being removed can come back from its volume alone.
				if h.nodes[holder] == nil && mayGo[owner] > 0 {
					delete(h.inContainers, token)
				}
				continue
			}
			delete(h.planted, token)
			mayGo[owner]--
			poolGoes := shown.pool == replacement || shown.pool == remove || len(h.replaced) > 0
			allowed := owner == poolNode && poolGoes || mayGo[owner] >= 0
			require.True(h.t, allowed, "the %s went unannounced, or before its Delete", token)
		}
	}
	h.beforeDelete = func() { account(); clear(h.planted) }
	_, err = h.up(planned)
	h.beforeDelete = nil
	h.t.Logf("up: %+v, %+v at %q: %v", shown, planned, h.struck, err)
	account()
	return err
}
