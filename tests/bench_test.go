//go:build e2e

package tests

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

var benchRuns = flag.Int("runs", 5, "measured runs of each side, after one warm-up")

// samples holds every measurement by its name.
type samples map[string][]float64

func (s samples) add(name string, value float64) { s[name] = append(s[name], value) }

type summary struct {
	Median, Least, Most float64
	Samples             []float64
}

func (s samples) summary(name string) summary {
	sorted := slices.Sorted(slices.Values(s[name]))
	n := len(sorted)
	return summary{(sorted[n/2] + sorted[(n-1)/2]) / 2, sorted[0], sorted[n-1], s[name]}
}

func (s summary) String() string {
	return fmt.Sprintf("%6.1f (%.1f to %.1f), n=%d", s.Median, s.Least, s.Most, len(s.Samples))
}

// comparison is a ratio of two measurements, with the most that it should be.
type comparison struct {
	name, ours, theirs string
	target             float64
}

func sides(name string, target float64) comparison {
	return comparison{name, "pulumi " + name, "cli " + name, target}
}

// interval holds 95% of the ratios of medians that the samples give when they are drawn again.
func (s samples) interval(c comparison) (low, high float64) {
	random, ratios := rand.New(rand.NewPCG(1, 1)), make([]float64, 2000)
	redrawn := func(name string) float64 {
		again := samples{}
		for range s[name] {
			again.add(name, s[name][random.IntN(len(s[name]))])
		}
		return again.summary(name).Median
	}
	for i := range ratios {
		ratios[i] = redrawn(c.ours) / max(redrawn(c.theirs), 1e-9)
	}
	slices.Sort(ratios)
	return ratios[50], ratios[1949]
}

// report prints the figures and writes them to .build/. A missed target is reported, not failed.
func (s samples) report(t *testing.T, file string, comparisons ...comparison) {
	measurements, ratios := map[string]summary{}, object{}
	fmt.Println("Medians, with the least and the most. A figure is in seconds unless its name has a unit.")
	for _, name := range slices.Sorted(maps.Keys(s)) {
		measurements[name] = s.summary(name)
		fmt.Printf("%-62s %s\n", name, s.summary(name))
	}
	for _, c := range comparisons {
		if s.summary(c.theirs).Median <= 0 {
			fmt.Printf("ratio, %-55s none: %q is too small to measure\n", c.name, c.theirs)
			continue
		}
		ratio := s.summary(c.ours).Median / s.summary(c.theirs).Median
		low, high := s.interval(c)
		ratios[c.name] = object{"ratio": ratio, "low": low, "high": high, "target": c.target, "met": ratio <= c.target}
		fmt.Printf("ratio, %-55s %6.2f (%.2f to %.2f), target %.2f: %s\n", c.name, ratio, low, high, c.target,
			map[bool]string{true: "met", false: "MISSED"}[ratio <= c.target])
	}
	encoded, err := json.MarshalIndent(object{"measurements": measurements, "ratios": ratios}, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(root, ".build", file), encoded, 0o644))
}

// usable is the one probe for both sides. Statuses from before since are an earlier boot's.
func usable(client kubernetes.Interface, since time.Time) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	since = since.Truncate(time.Second)
	pods, err := client.CoreV1().Pods("kube-system").List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
	if err != nil || !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return readySince(pod, since) }) {
		return false
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil || len(nodes.Items) != 1 ||
		!slices.ContainsFunc(nodes.Items[0].Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue &&
				!c.LastHeartbeatTime.Time.Before(since)
		}) {
		return false
	}
	_, err = client.CoreV1().ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
	return err == nil
}

// readyPods counts those of the default namespace that have started since then.
func readyPods(client kubernetes.Interface, since time.Time) int {
	pods, err := client.CoreV1().Pods("default").List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return 0
	}
	return len(slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !readySince(pod, since) }))
}

func readySince(pod corev1.Pod, since time.Time) bool {
	status := pod.Status.ContainerStatuses
	return pod.DeletionTimestamp == nil && len(status) > 0 && status[0].Ready && status[0].State.Running != nil &&
		!status[0].State.Running.StartedAt.Time.Before(since)
}

func (h *host) client(cluster string) kubernetes.Interface {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		&clientcmd.ClientConfigLoadingRules{
			ExplicitPath: h.kubeconfig,
		},
		&clientcmd.ConfigOverrides{CurrentContext: cluster},
	).ClientConfig()
	require.NoError(h.t, err)
	config.QPS = -1
	require.NoError(h.t, rest.LoadTLSFiles(config)) // the client would go on watching them after a delete
	return kubernetes.NewForConfigOrDie(config)
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// measure runs a command, and returns its seconds and the peak megabytes of its "plugin",
// "worker" and "cli" processes.
func (h *host) measure(command *exec.Cmd) (seconds float64, peaks map[string]float64) {
	var printed strings.Builder
	command.Stdout, command.Stderr = &printed, &printed
	began, done := time.Now(), make(chan error)
	require.NoError(h.t, command.Start())
	go func() { done <- command.Wait() }()
	peaks = map[string]float64{}
	for {
		select {
		case err := <-done:
			require.NoError(h.t, err, "%s", &printed)
			return time.Since(began).Seconds(), peaks
		case <-time.After(50 * time.Millisecond):
			samplePeaks(strconv.Itoa(command.Process.Pid), "", peaks)
		}
	}
}

func samplePeaks(process, parentKind string, peaks map[string]float64) {
	program, _ := os.Readlink("/proc/" + process + "/exe")
	kind := map[string]string{plugin: "plugin", "minikube": "cli", "pulumi": "engine"}[filepath.Base(program)]
	if kind == "plugin" && parentKind == "plugin" {
		// Between fork and exec, any child of the plugin looks like it.
		if environment, _ := os.ReadFile(
			"/proc/" + process + "/environ",
		); !strings.Contains(
			string(environment),
			"PULUMI_MINIKUBE_WORKER",
		) {
			return
		}
		kind = "worker"
	}
	status, _ := os.ReadFile("/proc/" + process + "/status")
	if match := peakMemory.FindSubmatch(status); match != nil && kind != "" {
		kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
		peaks[kind] = max(peaks[kind], kilobytes/1024)
	}
	if kind == "engine" || kind == "plugin" {
		lists, _ := filepath.Glob("/proc/" + process + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				samplePeaks(child, kind, peaks)
			}
		}
	}
}

// contender is one side's command for each action.
type contender struct {
	name    string
	command func(action string) *exec.Cmd
}

const benchCluster = "bench"

// sameRuntime is our default, which the CLI must be told.
const sameRuntime = "--container-runtime=containerd"

func (h *host) contenders() []contender {
	inputs := object{"clusterName": benchCluster}
	s := h.clusterStack("bench", inputs)
	return []contender{
		// With the preview, as a user runs it.
		{"pulumi", func(action string) *exec.Cmd {
			inputs["running"] = action != "stop"
			if action == "delete" {
				return s.pulumiCommand("destroy", "--yes")
			}
			return s.pulumiCommand("up", "--yes")
		}},
		{"cli", func(action string) *exec.Cmd {
			if action == "start" {
				return h.command("minikube", action, "--profile", benchCluster, sameRuntime)
			}
			return h.command("minikube", action, "--profile", benchCluster)
		}},
	}
}

// round takes a cluster through its life. The last one to start has a pod that ignores SIGTERM.
func (h *host) round(c contender, record samples) {
	timed := func(name, action string) map[string]float64 {
		seconds, peaks := h.measure(c.command(action))
		record.add(c.name+" "+name, seconds)
		return peaks
	}
	untilUsable := func(name string) {
		began := time.Now()
		_, peaks := h.measure(c.command("start"))
		for client := h.client(benchCluster); !usable(client, began); time.Sleep(100 * time.Millisecond) {
			require.Less(h.t, time.Since(began), 5*time.Minute)
		}
		record.add(c.name+" "+name, time.Since(began).Seconds())
		delete(peaks, "engine")
		for kind, megabytes := range peaks {
			record.add("peak MB, "+kind, megabytes)
		}
		if name == "create" && c.name == "pulumi" {
			h.recordSteps(began, record)
		}
	}
	untilUsable("create")
	timed("nothing to do", "start")
	timed("destroy, empty", "delete")

	untilUsable("create")
	timed("stop", "stop")
	untilUsable("restart")
	h.kubectl(benchCluster, "run", "stubborn", "--image", webImage, "--command", "--", "sh", "-c",
		"trap '' TERM; while :; do sleep 1; done")
	h.kubectl(benchCluster, "wait", "--for=condition=Ready", "pod/stubborn", "--timeout=2m")
	timed("destroy, stubborn pod", "delete")
}

var logStep = regexp.MustCompile(`(?m)^pulumi \+([\d.]+)s (.*)$`)

// recordSteps splits the last create by the worker's events and the cluster's own timestamps.
func (h *host) recordSteps(began time.Time, record samples) {
	total := time.Since(began).Seconds()
	logs, _ := filepath.Glob(filepath.Join(h.home, "logs", "pulumi", "*-create-*"))
	lines := logStep.FindAllStringSubmatch(h.read(logs[len(logs)-1]), -1)
	previous := 0.0
	for i, step := range [][2]string{
		{"choose the driver", "Creating docker container"},
		{"volume, preload, container, runtime", "Preparing Kubernetes"},
		{"floor: keys, kubelet, API server", "the API server answers"},
		{"floor: kubeadm's last phases", "Configuring bridge CNI|Configuring CNI"},
		{"CNI, default addons", "minikube is done"}, {"controllers, kube-proxy, DNS", "the cluster is usable"},
	} {
		endsStep := func(line []string) bool { return regexp.MustCompile(step[1]).MatchString(line[2]) }
		line := lines[slices.IndexFunc(lines, endsStep)]
		at, _ := strconv.ParseFloat(line[1], 64)
		record.add(fmt.Sprintf("create step %d, %s", i+1, step[0]), at-previous)
		previous = at
	}
	record.add("create step 7, Pulumi's own, with the preview", total-previous)
	for _, component := range []string{"component=kube-apiserver", "k8s-app=kube-proxy", "k8s-app=kube-dns"} {
		starts := h.get(benchCluster, "pods", ".items[*].status.containerStatuses[0].state.running.startedAt",
			"-n", "kube-system", "-l", component)
		started, err := time.Parse(time.RFC3339, strings.Fields(starts)[0])
		require.NoError(h.t, err)
		record.add("seconds from `up` to the container of "+component, started.Sub(began).Seconds())
	}
}

func TestBenchLifecycle(t *testing.T) {
	h := newHost(t)
	record, contenders := samples{}, h.contenders()
	for _, c := range contenders { // the warm-up makes the home's authorities and fills the page cache
		h.measure(c.command("start"))
		h.measure(c.command("delete"))
	}
	for run := range *benchRuns {
		for _, c := range contenders {
			h.round(c, record)
		}
		slices.Reverse(contenders)
		t.Logf("run %d done", run+1)
	}
	record.report(
		t,
		"bench-lifecycle.json",
		sides("create", 0.42),
		sides("nothing to do", 0.2),
		sides("destroy, stubborn pod", 0.3),
		sides("destroy, empty", 0.5),
		sides("stop", 0.8),
		sides("restart", 0.55),
		comparison{"worker's memory", "peak MB, worker", "peak MB, cli", 1.5},
	)
}

func TestBenchGrowth(t *testing.T) {
	h := newHost(t)
	record := samples{}
	for _, count := range []int{1, 10, 100} {
		s := h.newStack(fmt.Sprint("growth", count))
		for i := range count {
			s.resources[fmt.Sprint("cluster", i)] = object{
				"type":       "minikube:Cluster",
				"properties": object{"memory": "4g", "addons": []string{"ingress"}},
			}
		}
		// A first preview: this machine can't hold 100 clusters for Diff to look at.
		s.preview()
		for range *benchRuns {
			seconds, peaks := h.measure(s.pulumiCommand("preview"))
			require.NotContains(t, peaks, "worker")
			record.add(fmt.Sprintf("preview of %3d, seconds", count), seconds)
			record.add(fmt.Sprintf("preview of %3d, plugin's peak MB", count), peaks["plugin"])
			if count > 1 {
				record.add(fmt.Sprintf("preview of %3d, MB above that of 1", count),
					peaks["plugin"]-record.summary("preview of   1, plugin's peak MB").Median)
			}
		}
	}
	record.report(
		t,
		"bench-growth.json",
		comparison{"time, 100 to 10", "preview of 100, seconds", "preview of  10, seconds", 10},
		comparison{
			"added memory, 100 to 10",
			"preview of 100, MB above that of 1",
			"preview of  10, MB above that of 1",
			10,
		},
	)
}

func TestBenchImage(t *testing.T) {
	const image = "bench-large:1"
	h := newHost(t)
	h.importLargeImage(image, "1000")
	platform, s := h.clusterStack("platform", object{"clusterName": benchCluster}), h.newStack("image")
	platform.up()
	s.addImage("large", benchCluster, object{"name": image})
	record := samples{}
	loads := []func(){
		func() {
			seconds, peaks := h.measure(s.pulumiCommand("up", "--yes"))
			require.NotContains(t, peaks, "worker")
			record.add("pulumi load 1 GB", seconds)
			record.add("peak MB, plugin", peaks["plugin"])
			require.Contains(t, h.nodeImages(benchCluster), "bench-large")
			s.destroy()
		},
		func() {
			seconds, _ := h.measure(h.command("minikube", "--profile", benchCluster, "image", "load", image))
			record.add("cli load 1 GB", seconds)
			require.Contains(t, h.nodeImages(benchCluster), "bench-large")
			h.run("docker", "exec", benchCluster, "crictl", "--timeout", "2m", "rmi", image)
		},
	}
	for range *benchRuns {
		for _, load := range loads {
			load()
		}
		slices.Reverse(loads)
	}
	platform.destroy()
	record.report(t, "bench-image.json", sides("load 1 GB", 1))
}
