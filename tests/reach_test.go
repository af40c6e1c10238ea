//go:build e2e

package tests

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var direct = &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// page returns what a URL answers from this host, or "".
func page(url string) string {
	answer, err := direct.Get(url)
	if err != nil {
		return ""
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return strings.TrimSpace(string(body))
}

func (h *host) awaitPage(url string) (served string) {
	h.t.Helper()
	h.eventually(url+" answers", func() bool { served = page(url); return served != "" })
	return served
}

// addService adds a Service for the Deployment of addWorkloads, as a program for the cloud would.
func (s *stack) addService(name string, spec object) {
	if spec["type"] != "ExternalName" {
		spec["selector"], spec["ports"] = "${web.spec.selector.matchLabels}", []object{
			{"name": "http", "port": 8000, "targetPort": 80},
		}
	}
	s.resources[name] = object{
		"type": "kubernetes:core/v1:Service", "properties": object{"metadata": object{"name": name}, "spec": spec},
		"options": object{"provider": "${k8s}", "deletedWith": "${cluster}"},
	}
}

// addForward declares the resource "to-SERVICE", and returns its inputs.
func (s *stack) addForward(service string, port any) object {
	inputs := object{"clusterId": "${cluster.clusterId}", "service": "${" + service + ".metadata.name}", "port": port}
	s.resources["to-"+service] = object{"type": "minikube:Forward", "properties": inputs}
	return inputs
}

func (s *stack) url(service string) string { return s.state("to-" + service).text("url") }

func (s *stack) relay(service string) string {
	forward := s.state("to-" + service)
	return forward.text("clusterName") + "_forward_" + forward.ID
}

func (h *host) balanced(cluster, service string) string {
	return h.get(cluster, "service/"+service, ".status.loadBalancer.ingress[*].ip")
}

// stubbornServer answers a line at once, after some seconds, or both. Without a late answer it never closes.
const stubbornServer = `read -r when seconds
case $when in now | both) echo now ;; esac
case $when in late | both) sleep "$seconds"; echo late ;; *) exec sleep 3600 ;; esac`

var slowAnswer = flag.Duration("slow-answer", 70*time.Second,
	"how long a half-closed client of a Forward waits; a node's NAT forgets it after a minute")

func TestE2EReach(t *testing.T) {
	const name = "e2e-reach"
	h := newHost(t)
	inputs := object{"clusterName": name, "loadBalancer": true}
	s := h.clusterStack("reach", inputs)
	s.addWorkloads()
	s.addService("shop", object{"type": "LoadBalancer"})
	s.addService("headless", object{"clusterIP": "None"})
	s.addService("alias", object{"type": "ExternalName", "externalName": "shop.default.svc.cluster.local"})
	shop := s.addForward("shop", "http")
	s.addForward("headless", 8000)
	s.addForward("alias", 8000)
	s.resource("to-alias")["options"] = object{"dependsOn": []string{"${shop}"}}
	s.up()
	address, url, network := h.balanced(
		name,
		"shop",
	), s.url(
		"shop",
	), strings.TrimSuffix(s.state("cluster").text("ip"), "2")

	firewall := func() string {
		return h.run("docker", "exec", name, "sh", "-c",
			"iptables -S FORWARD; ls /etc/systemd/system/kubelet.service.d")
	}

	h.step("a LoadBalancer Service and a forward of each kind answer at once", func(t *testing.T) {
		require.Contains(t, []string{network + "222", network + "223"}, address)
		for _, url := range []string{"http://" + address + ":8000", url, s.url("headless"), s.url("alias")} {
			require.Regexp(t, "^web-", page(url), url)
		}
		require.Equal(t, "8080/tcp -> "+strings.TrimPrefix(url, "http://"), h.run("docker", "port", s.relay("shop")))
		require.Empty(t, h.get(name, "services", ".items[*].metadata.name", "--namespace=metallb-system"))
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("so does one to a headless Service whose endpoints are kept by hand", func(t *testing.T) {
		h.kubectl(name, "apply", "--filename", h.write("kept.yaml", `
{apiVersion: v1, kind: Service, metadata: {name: kept}, spec: {clusterIP: None, ports: [{name: http, port: 8000}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice,
  metadata: {name: kept, labels: {kubernetes.io/service-name: kept}}, addressType: IPv4,
  ports: [{name: http, port: 80}],
  endpoints: [{addresses: [`+h.get(name, "pods", ".items[*].status.podIP", "--selector=app=web")+`]}]}`))
		s.addForward("kept", "http")["service"] = "svc/kept"
		s.up()
		require.Regexp(t, "^web-", page(s.url("kept")))
	})
	h.step("a forward holds 200 connections at once", func(t *testing.T) {
		open := make([]net.Conn, 200)
		for i := range open {
			open[i] = dial(t, strings.TrimPrefix(url, "http://"))
			defer open[i].Close()
			time.Sleep(10 * time.Millisecond) // the pod's server queues only nine
		}
		for _, connection := range open {
			_, err := io.WriteString(connection, "GET / HTTP/1.0\r\n\r\n")
			require.NoError(t, errors.Join(err, connection.(*net.TCPConn).CloseWrite()))
			answer, _ := io.ReadAll(connection)
			require.Contains(t, string(answer), "web-")
		}
	})
	h.step("clients that have left cost no process, and those that wait get their answer", func(t *testing.T) {
		h.kubectl(name, "run", "stubborn", "--image", webImage, "--command", "--",
			"busybox", "nc", "-ll", "-p", "7000", "-e", "sh", "-c", stubbornServer)
		h.kubectl(name, "wait", "pod/stubborn", "--for=condition=Ready", "--request-timeout=0")
		h.kubectl(name, "expose", "pod/stubborn", "--port=7000")
		s.addForward("stubborn", 7000)["service"] = "stubborn"
		s.up()
		listener, relay := s.state("to-stubborn").text("address"), s.relay("stubborn")
		ask := func(request string) *net.TCPConn {
			connection := dial(t, listener).(*net.TCPConn)
			require.NoError(t, connection.SetDeadline(time.Now().Add(*slowAnswer+time.Minute)))
			_, err := io.WriteString(connection, request)
			require.NoError(t, err)
			time.Sleep(20 * time.Millisecond) // the pod's server has a short queue
			return connection
		}
		relays := func() int { return strings.Count(h.run("docker", "top", relay), "socat -lf") - 1 }
		awaitRelays := func(most int) {
			h.t.Helper()
			h.eventually(fmt.Sprint("at most ", most, " connections are left"), func() bool { return relays() <= most })
		}
		halfClose := func(request string) net.Conn {
			connection := ask(fmt.Sprintln(request, slowAnswer.Seconds()))
			require.NoError(t, connection.CloseWrite())
			return connection
		}

		// These leave as soon as they have an answer. Only a crowd of such is ended.
		waiting := halfClose("late")
		for range 100 {
			connection := ask("now\n")
			_, err := connection.Read(make([]byte, 16))
			require.NoError(t, errors.Join(err, connection.Close()))
		}
		require.Greater(t, relays(), 100)
		awaitRelays(1 + 20)
		doubtful := relays() - 1

		var leaving []net.Conn
		for range 100 {
			leaving = append(leaving, ask(""), ask("now\n"))
		}
		time.Sleep(2 * time.Second)
		for _, connection := range leaving {
			require.NoError(t, connection.Close())
		}
		require.Greater(t, relays(), 200)
		halfAnswered := halfClose("both")
		awaitRelays(2 + doubtful)

		for connection, want := range map[net.Conn]string{waiting: "late\n", halfAnswered: "now\nlate\n"} {
			answer := make([]byte, len(want))
			_, err := io.ReadFull(connection, answer)
			require.NoError(t, errors.Join(err, connection.Close()), want)
			require.Equal(t, want, string(answer))
		}
		delete(s.resources, "to-stubborn")
		s.up()
		h.kubectl(name, "delete", "pod/stubborn", "--now")
	})
	h.step("they outlive a pod", func(t *testing.T) {
		before := page(url)
		h.kubectl(name, "delete", "pod", before, "--now")
		require.NotEqual(t, before, h.awaitPage(url))
		require.Equal(t, page(url), h.awaitPage(s.url("headless")))
	})
	h.step("a forward heals, and leaves nothing when it goes", func(t *testing.T) {
		h.run("docker", "rm", "--force", s.relay("shop"))
		h.run("docker", "stop", s.relay("alias"))
		require.Equal(t, steps{"to-shop": "update", "to-alias": "update"}, s.preview())
		relay := s.relay("headless")
		delete(s.resources, "to-headless")
		s.up()
		require.NotEmpty(t, page(url))
		require.NotEmpty(t, page(s.url("alias")))
		require.NotContains(t, h.run("docker", "ps", "--all"), relay)
		require.NotContains(t, h.get(name, "services", ".items[*].metadata.name"), "forward-")
	})
	h.step("a port in use, or one that is not there, is named and costs nothing", func(t *testing.T) {
		held, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer held.Close()
		shop["hostPort"] = held.Addr().(*net.TCPAddr).Port
		require.Contains(t, s.upFails(), fmt.Sprintf("the port %d of 127.0.0.1 is in use", shop["hostPort"]))
		delete(shop, "hostPort")
		shop["port"] = "https"
		require.Contains(t, s.upFails(), "default/shop has no TCP port https; it has http 8000/TCP")
		shop["port"] = "http"
		require.NotEmpty(t, page(url))
	})
	h.step("the address and the URL survive a restart", func(t *testing.T) {
		h.run("docker", "kill", name)
		for _, service := range []string{"shop", "alias"} {
			connection := dial(t, strings.TrimPrefix(s.url(service), "http://"))
			require.NoError(t, connection.SetDeadline(time.Now().Add(scaled(2500*time.Millisecond))))
			_, err := connection.Read(make([]byte, 1))
			require.NotErrorIs(t, errors.Join(err, connection.Close()), os.ErrDeadlineExceeded,
				"a stopped cluster's forward holds a connection")
		}
		s.up()
		require.Equal(t, []string{address, url}, []string{h.balanced(name, "shop"), s.url("shop")})
		h.awaitPage("http://" + address + ":8000")
		h.awaitPage(url)
		h.kubectl(
			name,
			"patch",
			"endpointslice/kept",
			"--type=json",
			"--patch",
			`[{"op": "replace", "path": "/endpoints/0/addresses/0", "value": "`+s.inWeb(name,
				`awk -v h="$HOSTNAME" '$2 == h {print $1}' /etc/hosts`)+`"}]`,
		)
		h.awaitPage(s.url("kept"))
		delete(s.resources, "to-alias")
		before := strings.Count(firewall(), "forward-")
		s.addForward("headless", 8000)
		s.up()
		require.Equal(t, before/2, strings.Count(firewall(), "forward-"), "one of two forwards has gone")
	})
	h.step("forwards that are deleted on a stopped cluster go at the start", func(t *testing.T) {
		require.Contains(t, firewall(), "forward-")
		require.Contains(t, h.get(name, "services", ".items[*].metadata.name"), "forward-")
		h.run("docker", "stop", name)
		s.pulumi("destroy", "--skip-preview", "--target", s.state("to-kept").URN, "--target",
			s.state("to-headless").URN)
		delete(s.resources, "to-kept")
		delete(s.resources, "to-headless")
		s.up()
		require.NotContains(t, firewall(), "forward-")
		require.NotContains(t, h.get(name, "services", ".items[*].metadata.name"), "forward-")
		require.Empty(t, s.preview())
	})
	h.step("destroy leaves nothing", func(*testing.T) {
		s.destroy()
		h.requireGone(name)
	})
}

func TestLongReach(t *testing.T) {
	const name = "long-reach"
	h := newHost(t)
	inputs := object{"clusterName": name, "addons": []string{"metallb"}}
	s := h.clusterStack("reach", inputs)
	s.addWorkloads()
	s.addService("inner", object{"type": "NodePort"})
	inner := s.addForward("inner", 8000)
	require.Contains(t, s.up(), "set loadBalancer: true")
	url, network, booted := s.url(
		"inner",
	), strings.TrimSuffix(
		s.state("cluster").text("ip"),
		"2",
	), h.inspect(name, "{{.State.StartedAt}}")
	requireBalanced := func(pattern string) {
		h.t.Helper()
		h.eventually("the Service has an address", func() bool { return h.balanced(name, "outer") != "" })
		require.Regexp(h.t, pattern, h.balanced(name, "outer"))
		h.awaitPage("http://" + h.balanced(name, "outer"))
	}

	h.step("the load balancer turns on in place", func(t *testing.T) {
		h.kubectl(name, "expose", "deployment/web", "--name=outer", "--type=LoadBalancer", "--port=80")
		delete(inputs, "addons")
		inputs["loadBalancer"] = true
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		requireBalanced(`\.22[23]$`)
	})
	h.step("a new range moves the Services, and a forward that is in its way", func(t *testing.T) {
		inputs["loadBalancerRange"] = "10.200.0.0/28"
		require.Contains(t, s.fails("preview"), "is not within the cluster's network, "+network+"0/24")
		inputs["loadBalancerRange"] = network + "189"
		require.Contains(t, s.up(), "Every address of "+network+"189")
		requireBalanced(`\.189$`)
		require.NotEmpty(t, page(url))
	})
	h.step("it heals, and serves from a tainted node", func(t *testing.T) {
		h.kubectl(name, "delete", "daemonset/speaker", "--namespace=metallb-system")
		h.kubectl(name, "taint", "node", name, "only=here:NoSchedule")
		require.Equal(t, clusterAlone, s.preview())
		// The controller is no DaemonSet, and on a real cluster has another node to go to.
		h.kubectl(name, "patch", "deployment/controller", "--namespace=metallb-system", "-p",
			`{"spec":{"template":{"spec":{"tolerations":[{"operator":"Exists"}]}}}}`)
		s.up()
		require.Equal(t, "1",
			h.get(name, "daemonset/speaker", ".status.desiredNumberScheduled", "--namespace=metallb-system"))
		h.kubectl(name, "taint", "node", name, "only-")
		requireBalanced(`\.189$`)
	})
	h.step("it turns off in place", func(t *testing.T) {
		delete(inputs, "loadBalancerRange")
		inputs["loadBalancer"] = false
		s.up()
		require.Empty(t, h.balanced(name, "outer"))
		require.Empty(t, h.get(name, "namespace/metallb-system", ".kind"))
		require.Equal(t, booted, h.inspect(name, "{{.State.StartedAt}}"))
	})
	h.step("a forward follows its Service when that is made again", func(t *testing.T) {
		h.kubectl(name, "delete", "service/inner")
		require.Contains(t, s.upFails(), `the namespace "default" has no Service "inner"`)
		h.kubectl(name, "expose", "deployment/web", "--name=inner", "--port=8000", "--target-port=80")
		h.awaitPage(url)
		h.kubectl(name, "delete", "service/inner")
		s.up("--refresh")
	})
	h.step("a forward can be replaced by force, and moved to another port", func(t *testing.T) {
		s.up("--replace", s.state("to-inner").URN)
		require.Equal(t, url, s.url("inner"))
		require.NotEmpty(t, page(url))
		inner["hostPort"] = 18099
		s.up()
		require.Empty(t, page(url))
		delete(inner, "hostPort")
		require.Empty(t, s.preview())
		url = "http://127.0.0.1:18099"
		require.NotEmpty(t, page(url))
	})
	h.step("it follows a stop, a start and a new container", func(t *testing.T) {
		inputs["running"] = false
		s.up()
		require.Empty(t, s.preview())
		inputs["running"], inputs["ports"] = true, []string{"30080"}
		s.up()
		h.awaitPage(url)
	})
	s.outputs["url"] = "${to-inner.url}"
	h.step("it follows a replacement onto another network, with its URL known", func(t *testing.T) {
		s.up()
		inputs["dnsDomain"] = "other.test"
		inputs["loadBalancer"] = true
		inputs["loadBalancerRange"] = "192.168.77.224/27"
		require.Equal(t, "update", s.preview()["to-inner"])
		require.NotContains(t, s.pulumi("preview"), "url:")
		s.up()
		require.Equal(t, "192.168.77.2", s.state("cluster").text("ip"))
		require.NotEmpty(t, page(url))
	})
	h.step("it follows a new name", func(t *testing.T) {
		inputs["clusterName"] = "long-renamed"
		delete(inputs, "loadBalancerRange")
		s.up()
		require.NotEmpty(t, page(url))
		h.requireGone(name)
	})
	h.step("nothing is left when the cluster goes first", func(t *testing.T) {
		require.NotContains(t, h.run("minikube", "profile", "list", "--output=json"), "_forward_")
		h.minikube("long-renamed", "delete")
		s.pulumi("refresh", "--yes")
		require.Equal(t, "missing", s.state("cluster").text("status"))
		s.destroy()
		h.requireGone("long-renamed")
	})
}

func TestFaultsForward(t *testing.T) {
	const name = "faults-forward"
	h := newHost(t)
	platform, s := h.clusterStack("platform", object{"clusterName": name}), h.newStack("forward")
	platform.addWorkloads()
	platform.addService("headless", object{"clusterIP": "None"})
	platform.up()
	s.resources["to-headless"] = object{
		"type":       "minikube:Forward",
		"properties": object{"clusterName": name, "service": "default/headless", "port": 8000},
	}
	leftovers := func() string {
		return h.run(
			"docker",
			"ps",
			"--all",
			"--quiet",
			"--filter",
			"name=_forward_",
		) + h.get(name, "services", ".items[*].metadata.name", "--selector=minikube.pulumi.com/forward")
	}
	h.step("a container that does not start leaves nothing", func(t *testing.T) {
		s.extraEnv = []string{h.dockerShim(`run*) shift; set -- run --read-only "$@" ;;`)}
		require.Regexp(t, "does not listen: .*resolv.conf", s.upFails())
		require.Empty(t, leftovers())
	})
	h.step("the create after a killed one takes its place", func(t *testing.T) {
		s.extraEnv = []string{h.dockerShim(`exec*_forward_*) kill -9 $PPID ;;`)}
		s.upFails()
		require.NotEmpty(t, leftovers())
		s.extraEnv = nil
		s.up()
		require.NotEmpty(t, page(s.url("headless")))
		s.destroy()
		require.Empty(t, leftovers())
	})
	h.step("the cluster's destroy takes a forward of another stack with it", func(*testing.T) {
		s.up()
		platform.destroy()
		h.requireGone(name)
		s.destroy()
	})
}
