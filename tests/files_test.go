//go:build e2e

package tests

import (
	"encoding/pem"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func auditPolicy(resource string) string {
	return "apiVersion: audit.k8s.io/v1\nkind: Policy\n" +
		"rules: [{level: Metadata, verbs: [create], resources: [{resources: [" + resource + "]}]}]\n"
}

const encryption = `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources: [{resources: [secrets],
  providers: [{aescbc: {keys: [{name: one, secret: bmV2ZXItaW4tdGhlLWNsZWFyLTAxMjM0NTY3ODlhYmM=}]}}, {identity: {}}]}]
`

func TestLongFiles(t *testing.T) {
	const name = "long-files"
	h := newHost(t)
	platform := h.newStack("platform")
	platform.addRegistry("own", object{})
	platform.up()
	address := platform.state("own").text("address")
	h.push(address+"/app:1", "behind TLS")
	// Every test server has this certificate.
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	caPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))

	note := object{"path": "/opt/my notes/'a' *", "source": h.write("note", "\x00\xff\r\n"), "mode": "0600"}
	files := []object{
		{"path": "/etc/audit/policy.yaml", "source": "policy.yaml"},
		{"path": "/etc/kubernetes/encryption.yaml", "content": object{"fn::secret": encryption}},
		{"path": "/etc/oidc/ca.pem", "content": caPEM},
	}
	inputs := object{
		"clusterName":       name,
		"kubernetesVersion": oldRelease,
		"files":             append(files, note),
		"extraConfig": []string{
			"apiserver.audit-policy-file=/etc/audit/policy.yaml",
			"apiserver.audit-log-path=-",
			"apiserver.encryption-provider-config=/etc/kubernetes/encryption.yaml",
			"apiserver.oidc-ca-file=/etc/oidc/ca.pem",
			"apiserver.oidc-issuer-url=https://issuer.invalid",
			"apiserver.oidc-client-id=kubernetes",
		},
	}
	s := h.clusterStack("files", inputs)
	h.write("files/policy.yaml", auditPolicy("configmaps"))
	inNode := func(script string) string { return h.run("docker", "exec", name, "sh", "-c", script) }
	running := func(component string) string { return inNode("crictl ps -q --name " + component) }
	made := 0
	requireAudits := func(kind ...string) {
		h.t.Helper()
		made++
		object := "audited-" + strings.Repeat("x", made)
		h.kubectl(name, append(append([]string{"create"}, kind...), object)...)
		h.eventually("the audit log has it", func() bool {
			return strings.Contains(inNode("crictl logs "+running("kube-apiserver")+" 2>/dev/null"),
				`"name":"`+object+`"`)
		})
	}

	h.step("the API server reads an audit policy, an encryption key and an OIDC CA", func(t *testing.T) {
		printed := s.pulumi("up", "--yes", "--diff")
		requireAudits("configmap")
		h.kubectl(name, "create", "secret", "generic", "sealed", "--from-literal=a=b")
		inNode("grep -raq k8s:enc:aescbc:v1:one /var/lib/minikube/etcd")
		require.Equal(t, "600 00 ff 0d 0a", inNode(`cd "/opt/my notes"; echo $(stat -c %a *) $(od -An -tx1 *)`))
		logged, _ := h.try("grep", "-rl", "bmV2ZXIt", h.home+"/logs", h.folder+"/.pulumi",
			h.profilePath(name, "config.json"))
		require.Empty(t, logged)
		require.NotContains(t, printed, "bmV2ZXIt")
		require.NoDirExists(t, h.home+"/files/etc")
		require.Empty(t, s.preview("--refresh"))
	})
	h.step("an edit of a source restarts only its reader", func(t *testing.T) {
		server, scheduler := running("kube-apiserver"), running("kube-scheduler")
		h.write("note", "edited")
		require.Contains(t, s.pulumi("preview"), "New or changed files: /opt/my notes")
		s.up()
		require.Equal(t, "edited", inNode(`cat "/opt/my notes"/*`))
		require.Equal(t, server, running("kube-apiserver"))

		h.write("files/policy.yaml", auditPolicy("serviceaccounts"))
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		requireAudits("serviceaccount")
		require.Equal(t, scheduler, running("kube-scheduler"))
	})
	h.step("a file that the API server refuses is named, and can be corrected", func(t *testing.T) {
		h.write("files/policy.yaml", "rules: [")
		require.Regexp(t, "(?s)files: the apiserver stops with .*audit", s.upFails())
		h.write("files/policy.yaml", auditPolicy("configmaps"))
		s.up()
		requireAudits("configmap")
	})
	h.step("a CA that is added later is trusted, until it is taken away", func(t *testing.T) {
		company := h.newRemote(name, address, "")
		company.StartTLS()
		defer company.Close()
		// The test server's certificate is for this name.
		host, port, _ := strings.Cut(company.Listener.Addr().String(), ":")
		inNode("echo " + host + " example.com >>/etc/hosts")
		pull := func() string {
			printed, _ := h.try("docker", "exec", name, "crictl", "pull", "example.com:"+port+"/app:1")
			return printed
		}
		require.Contains(t, pull(), "unknown authority")
		booted := h.inspect(name, "{{.State.StartedAt}}")
		inputs["caCertificates"] = []string{strings.ReplaceAll(caPEM+h.read(h.home+"/ca.crt"), "\n", "\r\n")}
		require.Equal(t, clusterAlone, s.preview())
		s.up()
		h.requirePulls(name, "example.com:"+port+"/app:1", "behind TLS")
		inNode("curl -fsS https://example.com:" + port + "/v2/")
		delete(inputs, "caCertificates")
		s.up()
		require.Contains(t, pull(), "unknown authority")
		require.Equal(t, booted, h.inspect(name, "{{.State.StartedAt}}"))
	})
	h.step("a changed file heals, and a removed entry is removed", func(t *testing.T) {
		inNode("echo other >/etc/oidc/ca.pem")
		require.Equal(t, clusterAlone, s.preview())
		inputs["files"] = files
		s.up()
		require.Equal(t, strings.TrimSpace(caPEM), inNode("cat /etc/oidc/ca.pem"))
		require.NotContains(t, inNode("ls /opt"), "notes")
	})
	h.step("they survive a pruned container", func(t *testing.T) {
		h.run("docker", "rm", "--force", name)
		inputs["insecureRegistry"] = []string{"registry:5000"}
		inputs["registries"] = []string{testRegistry + "-own"}
		s.up()
		requireAudits("configmap")
		require.Equal(t, "Yg==", h.get(name, "secret/sealed", ".data.a"))
	})
	h.step("a registry can be named with no dot", func(*testing.T) {
		// minikube's own base image would resolve a container's name by itself.
		inNode(
			"echo " + h.inspect(testRegistry+"-own",
				`{{(index .NetworkSettings.Networks "`+name+`").IPAddress}}`) + " registry >>/etc/hosts",
		)
		h.requirePulls(name, "registry:5000/app:1", "behind TLS")
	})
	h.step("an upgrade with the CLI keeps the mounts", func(t *testing.T) {
		h.minikube(name, "start", "--kubernetes-version", newRelease, "--wait=apiserver")
		requireAudits("configmap")
		require.Equal(t, "Yg==", h.get(name, "secret/sealed", ".data.a"))
	})
	h.step("a file goes with its flag", func(t *testing.T) {
		inputs["kubernetesVersion"], inputs["files"] = newRelease, files[1:2]
		inputs["extraConfig"] = []string{"apiserver.encryption-provider-config=/etc/kubernetes/encryption.yaml"}
		s.up()
		require.NotRegexp(
			t,
			`/etc/(audit|oidc)\b`,
			inNode(
				"cat /etc/kubernetes/manifests/kube-apiserver.yaml; "+
					"find /etc /var/lib/minikube/pulumi/files -maxdepth 2",
			),
		)
		require.Equal(t, "Yg==", h.get(name, "secret/sealed", ".data.a"))
	})
	s.destroy()
	h.requireGone(name)
	platform.destroy()
}

func TestFaultsNodeConfig(t *testing.T) {
	const name = "faults-nodeconfig"
	h := newHost(t)
	note := object{"path": "/etc/team/note", "content": "first"}
	s := h.clusterStack("nodeconfig",
		object{"clusterName": name, "files": []object{note}, "registries": []string{"${own.name}"}})
	s.addRegistry("own", object{})
	// killedAfter has the plugin die once one of Docker's commands has run, and then lets an up finish.
	killedAfter := func(pattern string) {
		docker, err := exec.LookPath("docker")
		require.NoError(h.t, err)
		s.extraEnv = []string{h.dockerShim(pattern + `) ` + docker + ` "$@"; kill -9 $PPID; exit 1 ;;`)}
		s.upFails()
		s.extraEnv = nil
		h.requireNoWorker()
	}
	requireNote := func() {
		s.up()
		require.Equal(h.t, note["content"], h.run("docker", "exec", name, "cat", "/etc/team/note"))
		require.Empty(h.t, s.preview())
	}
	h.step("killed once the registry runs, and then while a new node is held", func(t *testing.T) {
		killedAfter(`run*` + testRegistry + `*`)
		killedAfter(`"network connect"*`)
		requireNote()
		require.Len(t, strings.Fields(h.run("docker", "volume", "ls", "--quiet", "--filter", "name="+testRegistry)), 1)
	})
	h.step("killed while a running node gets a change", func(*testing.T) {
		note["content"] = "second"
		killedAfter(`"exec --interactive"*`)
		requireNote()
	})
	s.destroy()
	h.requireGone(name)
	h.requireNoRegistry()
}
