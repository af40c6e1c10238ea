package linked

import (
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// use is a place in minikube's source on which a constant of phrases.go relies.
type use struct {
	// file is under pkg. An empty function stands for the whole file.
	file, function string
	// pattern is code, in which $ is the constant and * is any text within a line. A line break
	// leads to the next line, and " ... " to anywhere later.
	pattern string
}

const (
	kubeadmFile     = "minikube/bootstrapper/kubeadm/kubeadm.go"
	fixFile         = "minikube/machine/fix.go"
	hostFile        = "minikube/machine/start.go"
	nodeFile        = "minikube/node/start.go"
	cacheFile       = "minikube/node/cache.go"
	eventsFile      = "minikube/out/register/log.go"
	kicFile         = "drivers/kic/kic.go"
	containerdFile  = "minikube/cruntime/containerd.go"
	volumesFile     = "drivers/kic/oci/volumes.go"
	artifactsFile   = "minikube/bootstrapper/bsutil/types.go"
	balancerFile    = "../deploy/addons/metallb/metallb.yaml.tmpl"
	credentialsFile = "../cmd/minikube/cmd/config/configure_registry_creds.go"
)

// uses has an entry for each constant of phrases.go.
var uses = map[string][]use{
	"WillReset":     {{kubeadmFile, "StartCluster", "out.ErrT(*$*\n*.DeleteCluster("}},
	"WillInitAgain": {{kubeadmFile, "StartCluster", "out.ErrT(*$*\n*.DeleteCluster("}},
	"WillRecreate":  {{fixFile, "recreateIfNeeded", "out.Step(*$*\n*demolish("}},
	"CreatingMachine": {
		{hostFile, "showHostInfo", "SetStep(register.CreatingContainer)\n*out.Step(*, \"$"},
		{hostFile, "showHostInfo", "SetStep(register.CreatingVM)\n*out.Step(*, \"$"},
		{hostFile, "createHost", "showHostInfo( ... timedCreateHost("},
	},
	"StartingMachine": {{nodeFile, "Provision", `SetStep(register.StartingNode) ... name := config.MachineName( ... ` +
		`out.Step(*, "${{.node}}\"*"node": name, ... startMachine(`}},
	"FallbackImage":      {{cacheFile, "beginDownloadKicBaseImage", `out.WarningT(*$`}},
	"DownloadsBaseImage": {{cacheFile, "beginDownloadKicBaseImage", `out.WarningT(*$ ... GHKicbaseTarballToCache(`}},
	"AwaitsDownload":     {{"minikube/download/download.go", "lockDownload", `out.Step(*"$`}},
	"BehindProxy":        {{nodeFile, "validateNetwork", `out.WarningT("$`}},

	"LogDialsSSH": {
		{
			"libmachine/ssh/client.go",
			"NewClient",
			`log.Debug("$ ... NewNativeClient( ... log.Debug("$ ... NewExternalClient(`,
		},
	},
	"LogAsksRuntime": {{nodeFile, "waitForCRIVersion", `klog.Infof("*$", ... RunCmd(`}},
	"LogVolumeReady": {
		{"drivers/kic/oci/oci.go", "PrepareContainerNode", "klog.Infof(\"$%s*.OCIBinary,*\n*return nil"},
		{
			kicFile,
			"Create",
			"PrepareContainerNode( ... PreloadExists( ... ExtractTarballToVolume( ... CreateContainerNode(",
		},
	},
	// The words are those of a command, which the runner logs.
	"LogRestartsContainerd": {
		{containerdFile, "Enable", `return r.Init.Restart("containerd")`},
		{"minikube/sysinit/systemd.go", "Restart", `exec.Command("sudo", "systemctl", "restart", svc)`},
		{"minikube/command/ssh_runner.go", "RunCmd", `klog.Infof("Run: %v", rr.Command())`},
	},
	"LogRuns": {{"drivers/kic/oci/cli_runner.go", "runCmd", `klog.Infof("$ ... .Run()`}},
	// minikube's own program drops such lines too, and has the phrase only as a pattern.
	"LogDumpsCommand": {
		{"libmachine/ssh/client.go", "", "cmd := getSSHCmd( ... log.Debug(cmd)"},
		{"../cmd/minikube/main.go", "", "regexp.MustCompile(`&exec\\.Cmd`)"},
	},
	"LogUnpacksNext": {
		{kubeadmFile, "UpdateCluster", `klog.Infof("$ ... r.Preload(cfg)`},
		{containerdFile, "Preload", "error {\n*if !download.PreloadExists("},
		{"minikube/download/preload.go", "PreloadExists", "!viper.GetBool(\"preload\")*\n*return false"},
	},
	"LogStartsKubelet": {
		{kubeadmFile, "UpdateNode", `constants.KubeadmYamlPath+".new" ... CopyFiles( ... .Start("kubelet")`},
		{"minikube/sysinit/systemd.go", "Start", `exec.Command("sudo", "systemctl", "start", svc)`},
		{kubeadmFile, "restartPrimaryControlPlane", `conf := constants.KubeadmYamlPath ... ` +
			`"diff", "-u", conf, conf+".new" ... return nil ... phase kubelet-start`},
	},
	"LogWritesManifests": {
		{
			kubeadmFile,
			"restartPrimaryControlPlane",
			`"%s init" ... phase kubelet-start ... "%s $ ... RunCmd( ... WaitForAPIServerProcess(`,
		},
	},
	"LogAppliesCNI": {
		{"minikube/cni/cni.go", "manifestPath", `"$"`},
		{"minikube/cni/cni.go", "applyManifest", `"sudo", kubectl, "apply" ... "-f", manifestPath()) ... RunCmd(`},
	},
	"LogAwaitsAPIServer": {
		{"minikube/bootstrapper/bsutil/kverify/api_server.go", "WaitForAPIServerProcess", `klog.Infof("$`},
	},

	"AddonNotValid": {{"addons/addons.go", "RunCallbacks", `.validations ... fmt.Errorf("$ ... .callbacks`}},
	"MachineMissing": {
		{"minikube/constants/constants.go", "", `errors.New("$")`},
		{"drivers/virtualbox/vbm.go", "", `errors.New("$")`},
	},
	// The words are libvirt's own. All that minikube's source shows is that it passes them on.
	"DomainMissing": {
		{"drivers/kvm/domain.go", "getDomain", "LookupDomainByName(*\n*\n*fmt.Errorf(*%w*err"},
		{"drivers/kvm/kvm.go", "GetState", "getDomain()\n*\n*fmt.Errorf(*%w*err"},
	},

	"EventStep":     {{eventsFile, "", "Step) Type()*\n*return \"$\""}},
	"EventDownload": {{eventsFile, "", "Download) Type()*\n*return \"$\""}},
	"EventProgress": {{eventsFile, "", "DownloadProgress) Type()*\n*return \"$\""}},
	"EventWarning":  {{eventsFile, "", "Warning) Type()*\n*return \"$\""}},
	"EventError":    {{eventsFile, "", "Error) Type()*\n*return \"$\""}},

	"Unpacker":      {{volumesFile, "ExtractTarballToVolume", `"--entrypoint", "$"`}},
	"SidecarSuffix": {{volumesFile, "prepareVolumeSideCar", `"--name", *"%s$"`}},
	"PausedFile":    {{"minikube/pause/pause.go", "", `pausedFile = "$" ... "touch", pausedFile`}},
	"AutoPausePort": {
		{"../cmd/auto-pause/auto-pause.go", "main", `http.HandleFunc("/", handler) ... ListenAndServe("0.0.0.0:$"`},
	},
	"ServerCertificate": {
		{"minikube/bootstrapper/certs.go", "generateProfileCerts", `certPath:*profilePath, "$") ... "." + spec.hash`},
	},
	"KubeconfigMark":      {{"minikube/kubeconfig/extension.go", "NewExtension", `Provider:*"$"`}},
	"KubeconfigExtension": {{"minikube/kubeconfig/settings.go", "PopulateFromSettings", `cluster.Extensions = *"$":`}},
	"KubeconfigLock": {
		{"minikube/kubeconfig/settings.go", "Update", `PathMutexSpec(filepath.Join(*filePath(), "$"))`},
	},
	"MetadataHost":  {{"minikube/detect/detect.go", "IsOnGCE", `http.Get("http://$")`}},
	"BaseImageName": {{"drivers/kic/types.go", "", `gcrRepo*= "*$ ... dockerhubRepo*= "*$`}},
	"NodeUserHome":  {{kicFile, "prepareSSH", `"chown", "docker:docker", "$/.ssh/authorized_keys"`}},
	"NvidiaPlugin":  {{"minikube/cruntime/docker.go", "", `switch r.GPUs ... Addons["$"].EnableByDefault()`}},
	"AMDPlugin":     {{"minikube/cruntime/docker.go", "", `switch r.GPUs ... Addons["$"].EnableByDefault()`}},
	"RegistryFolder": {
		{containerdFile, "", `containerdMirrorsRoot*= "$" ... path.Join(containerdMirrorsRoot, addr) ... "hosts.toml"`},
		// reconcilers/hardware/insecure_registries.sh tells minikube's files by this content.
		{containerdFile, "", "Template*= `server = \"{{.InsecureRegistry -}}\"\n\n" +
			"[host.\"{{.InsecureRegistry -}}\"]\n  skip_verify = true\n`"},
	},
	"KubeletFlags":  {{artifactsFile, "", "expectedRemoteArtifacts = *\n*\"$\",\n*\n*EtcdDataDir(),\n}"}},
	"KubeletConfig": {{artifactsFile, "", "expectedRemoteArtifacts = *\n*\n*\"$\","}},
	"CPUQuotaFile": {
		{
			"drivers/kic/oci/oci.go",
			"CreateContainerNode",
			`os.Stat("$") ... cpuCfsQuota = false ... && cpuCfsQuota && ... "--cpus=`,
		},
	},
	"FewMetrics": {
		{"../cmd/minikube/cmd/start_flags.go", "getExtraOptions", "GetBool(disableMetrics) {\n*append(options, \"$\")"},
	},
	"BalancerNamespace":  {{balancerFile, "", "kind: Namespace\nmetadata:\n*\n*\n  name: $\n"}},
	"BalancerController": {{balancerFile, "", "kind: Deployment\nmetadata:\n*\n*\n*\n  name: $\n"}},
	"BalancerSpeaker":    {{balancerFile, "", "kind: DaemonSet\nmetadata:\n*\n*\n*\n  name: $\n"}},
	"BalancerConfig": {
		{
			"../deploy/addons/metallb/metallb-config.yaml.tmpl",
			"",
			"  name: $\n ... .LoadBalancerStartIP }}-{{ .LoadBalancerEndIP",
		},
	},
	"UnusedCredential": {{credentialsFile, "", `configDefaultValue = "$"`}},
	"DefaultGCR":       {{credentialsFile, "", `gcrURL := "$"`}},
	"Provisioner": {
		{"minikube/assets/addons.go", "", `"$": NewAddon(`},
		{"../deploy/addons/storage-provisioner/storage-provisioner.yaml.tmpl", "", "kind: Pod\nmetadata:\n  name: $\n"},
	},
}

// phrases returns the constants of phrases.go, each as it would stand inside a Go string.
func phrases(t *testing.T) map[string]string {
	checked, err := new(types.Config).Check("linked", positions, []*ast.File{parse(t, "phrases.go")}, nil)
	require.NoError(t, err)
	found := map[string]string{}
	for _, name := range checked.Scope().Names() {
		one, isConstant := checked.Scope().Lookup(name).(*types.Const)
		switch {
		case !isConstant:
			require.Equal(t, "AutomaticSettings", name, "only constants can be checked by the table")
		case one.Val().Kind() == constant.String:
			quoted := strconv.Quote(constant.StringVal(one.Val()))
			found[name] = quoted[1 : len(quoted)-1]
		default:
			found[name] = one.Val().String()
		}
	}
	return found
}

func (u use) source(t *testing.T) string {
	path := inModule(t, "pkg/"+u.file)
	if !strings.HasSuffix(path, ".go") {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
	file := parse(t, path)
	if u.function == "" {
		return code(t, file)
	}
	functions := all[*ast.FuncDecl](file)
	i := slices.IndexFunc(functions, func(f *ast.FuncDecl) bool { return f.Name.Name == u.function })
	require.NotEqual(t, -1, i, "%s has no function %s", u.file, u.function)
	return code(t, functions[i])
}

func (u use) matcher(phrase string) *regexp.Regexp {
	wildcards := strings.NewReplacer(`\$`, regexp.QuoteMeta(phrase), `\*`, `.*`, ` \.\.\. `, `(?s:.*)`)
	return regexp.MustCompile(wildcards.Replace(regexp.QuoteMeta(u.pattern)))
}

func TestEachPhraseIsWhereWeRelyOnIt(t *testing.T) {
	known := phrases(t)
	for name := range uses {
		require.Contains(t, known, name, "phrases.go has no such constant")
	}
	for name, phrase := range known {
		t.Run(name, func(t *testing.T) {
			require.NotEmpty(t, uses[name], "add the place where minikube has it to uses")
			for _, u := range uses[name] {
				found := u.matcher(phrase).MatchString(u.source(t))
				require.True(t, found, "%s %s no longer has %q, with $ for %q", u.file, u.function, u.pattern, phrase)
			}
		})
	}
}

// The table would not notice a further wipe, with a notice that the guard does not know or with none.
func TestAStartWipesNothingWithoutANotice(t *testing.T) {
	wipe := regexp.MustCompile(`(?m)^(.*)\n\t.*(\.DeleteCluster|\bdemolish)\(`)
	notice := regexp.MustCompile(`out\.\w+\(.*(` + WillReset + "|" + WillRecreate + "|" + WillInitAgain + ")")
	wipes := 0
	for _, folder := range []string{"bootstrapper", "machine", "node"} {
		for _, path := range goFiles(t, inModule(t, "pkg/minikube/"+folder)) {
			for _, found := range wipe.FindAllStringSubmatch(code(t, parse(t, path)), -1) {
				wipes++
				require.Regexp(t, notice, found[1], "in %s:\n%s", path, found[0])
			}
		}
	}
	require.Equal(t, 3, wipes)
}
