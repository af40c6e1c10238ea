package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

type step struct {
	name string
	do   func(context.Context) error
}

func (s *scratch) steps() []step {
	w := &workload{scratch: s}
	return []step{
		{"Create", func(ctx context.Context) error { return s.up(ctx, nil, "create") }},
		{"A workload, with a volume and DNS", w.deploy},
		{"Nothing to do", func(ctx context.Context) error { return s.expect(ctx, "same") }},
		{"Class nothing: waitTimeout", w.after(object{"waitTimeout": "20m"}, w.isUndisturbed)},
		{
			"Class live: apiserverNames",
			w.after(object{"apiserverNames": []string{otherName}}, s.answersToOtherName, w.isUndisturbed),
		},
		{"Class restart: extraConfig; on containers, memory and ports too", func(ctx context.Context) error {
			changes := object{"extraConfig": []string{"kubelet.max-pods=50"}}
			if s.onContainers() {
				changes["memory"], changes["ports"] = "2400mb", []string{"30080"}
			}
			return w.after(changes, s.hasNewSettings, w.hasItsData)(ctx)
		}},
		{"Stop", w.after(object{"running": false}, s.isSilent)},
		{"Start", w.after(object{"running": true}, w.hasItsData)},
		{"Class replace: dnsDomain", s.replace},
	}
}

func (s *scratch) onContainers() bool {
	return s.outputs.Driver == "docker" || s.outputs.Driver == "podman"
}

// engine asks the container engine, as minikube would.
func (s *scratch) engine(ctx context.Context, args ...string) (string, error) {
	line := append([]string{s.outputs.Driver}, args...)
	if s.outputs.Driver == "podman" && runtime.GOOS == "linux" {
		line = append([]string{"sudo", "-n"}, line...)
	}
	printed, err := exec.CommandContext(ctx, line[0], line[1:]...).Output()
	return strings.TrimSpace(string(printed)), err
}

const otherName = "selftest.example.test"

func (s *scratch) answersToOtherName(ctx context.Context) error {
	access, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.outputs.Kubeconfig))
	if err != nil {
		return err
	}
	access.ServerName, access.Timeout = otherName, requestLimit
	_, err = kubernetes.NewForConfigOrDie(access).CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	return err
}

func (s *scratch) hasNewSettings(ctx context.Context) error {
	node, err := s.api.CoreV1().Nodes().Get(ctx, s.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if pods := node.Status.Capacity.Pods().Value(); pods != 50 {
		return fmt.Errorf("the node takes %d pods, and not 50", pods)
	}
	if !s.onContainers() {
		return nil
	}
	settings, err := s.engine(ctx, "container", "inspect", "--format",
		"{{.HostConfig.Memory}} {{.NetworkSettings.Ports}}", s.name)
	if err == nil && (!strings.HasPrefix(settings, fmt.Sprint(2400<<20)) || !strings.Contains(settings, "30080/tcp")) {
		return fmt.Errorf("the container has the memory and the ports %s", settings)
	}
	return err
}

func (s *scratch) isSilent(context.Context) error {
	if _, err := s.api.Discovery().ServerVersion(); err == nil {
		return errors.New("the API server still answers")
	}
	return nil
}

func (s *scratch) replace(ctx context.Context) error {
	before := s.outputs.ID
	if err := s.up(ctx, object{"dnsDomain": "selftest.test"}, "replace"); err != nil {
		return err
	}
	claims, err := s.api.CoreV1().PersistentVolumeClaims(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
	if err == nil && (s.outputs.ID == before || len(claims.Items) > 0) {
		return errors.New("it is still the old cluster")
	}
	return err
}

func (s *scratch) destroy(ctx context.Context) error {
	if _, err := s.pulumi(ctx, "destroy", "--yes", "--skip-preview"); err != nil {
		return err
	}
	left, _ := filepath.Glob(s.inHome("*", s.name+"*"))
	if contexts, _ := os.ReadFile(filepath.Join(s.folder, "kubeconfig")); strings.Contains(string(contexts), s.name) {
		left = append(left, "the context")
	}
	var failure error
	for kind, listing := range map[string][]string{
		"a container": {"ps", "--all", "--format", "{{.Names}}"},
		"a volume":    {"volume", "ls", "--quiet"},
		"a network":   {"network", "ls", "--format", "{{.Name}}"},
	} {
		if !s.onContainers() {
			break
		}
		names, err := s.engine(ctx, listing...)
		if failure == nil {
			failure = err
		}
		if regexp.MustCompile(`(?m)^` + s.name + `($|[-_])`).MatchString(names) {
			left = append(left, kind)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("it left %s", strings.Join(left, ", "))
	}
	return failure
}
