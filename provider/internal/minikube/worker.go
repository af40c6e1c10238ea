package minikube

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"
	"golang.org/x/text/language"
	"k8s.io/klog/v2"
	"k8s.io/minikube/cmd/minikube/cmd"
	"k8s.io/minikube/cmd/minikube/cmd/flags"
	machinelog "k8s.io/minikube/pkg/libmachine/log"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/exit"
	"k8s.io/minikube/pkg/minikube/machine"
	"k8s.io/minikube/pkg/minikube/notify"
	"k8s.io/minikube/pkg/minikube/out"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/minikube/reason"
	"k8s.io/minikube/pkg/minikube/translate"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// IsWorker reports whether this process was started to be a worker.
func IsWorker() bool { return os.Getenv(workerVariable) != "" }

// RunWorker does one job with minikube's library. Events go to standard output and the log to
// standard error. minikube exits the process when the job fails.
func RunWorker() {
	klog.LogToStderr(true)
	defer klog.Flush()
	log.SetOutput(os.Stderr)
	translate.SetPreferredLanguage(language.AmericanEnglish)
	transport := http.DefaultTransport.(*http.Transport)
	transport.Proxy = refuseUnasked(transport.Proxy)
	out.SetOutFile(os.Stdout)
	out.SetErrFile(os.Stderr)
	if os.Getenv(constants.IsMinikubeChildProcess) != "" {
		cmd.Execute() // the 9p mount daemon, which outlives the job
		return
	}
	machine.StartDriver(flags.CommandOptions())

	j := receiveJob()
	useDockerContext()
	guard := &eventGuard{job: j, out: os.Stdout, exit: os.Exit}
	register.SetOutputFile(guard)
	lines := &workerLog{profile: j.Profile, machine: guard.startingMachine, reapply: j.Reapply}
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	klog.SetOutputBySeverity("INFO", lines) // which gets the graver lines too
	machinelog.SetDebug(true)
	machinelog.SetOutWriter(lines)
	machinelog.SetErrWriter(lines)
	out.SetJSON(true)

	args, err := prepareCommand(j)
	if err != nil {
		exit.Message(reason.Usage, "{{.error}}", out.V{"error": err})
	}
	os.Args = append(os.Args[:1], args...)
	cmd.Execute()
}

func receiveJob() job {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatalf("reading the job: %v", err)
	}
	lifeline := os.Stdin
	os.Stdin, _ = os.Open(os.DevNull)
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		killGroup(os.Getpid())
	}()
	return j
}

// prepareCommand returns the command line for the job, with this machine's settings kept from
// deciding what the operation is.
func prepareCommand(j job) ([]string, error) {
	for _, o := range options.All {
		if o.InputOnly {
			viper.Set(o.Flag, startFlags()[o.Flag].Default[0])
		}
	}
	common := []string{"--profile=" + j.Profile, "--skip-audit"}
	for _, arg := range slices.Concat(j.Args, common, []string{"--interactive=false"}) {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if slices.ContainsFunc(options.All, func(o *options.Option) bool { return o.InputOnly && o.Flag == name }) {
			viper.Set(name, value)
		}
	}
	if j.Kind == jobCommand {
		return slices.Concat(j.Args, common, []string{"--output=json"}), nil
	}
	cmd.RootCmd.AddCommand(&cobra.Command{Use: string(j.Kind) + "-job", Run: func(*cobra.Command, []string) {
		if err := j.perform(); err != nil {
			exit.Message(reason.Kind{ID: "MINIKUBE_FAILED"}, "{{.error}}", out.V{"error": err})
		}
	}})
	return append([]string{string(j.Kind) + "-job"}, common...), startCommand().ParseFlags(j.Args)
}

type proxyFunc = func(*http.Request) (*url.URL, error)

// refuseUnasked stops minikube's update check and its probe for a cloud's metadata server, for
// which it has no switch. A transport asks for the proxy before it resolves or dials anything.
func refuseUnasked(next proxyFunc) proxyFunc {
	releaseLists := []string{
		notify.GithubMinikubeReleasesURL, notify.GithubMinikubeBetaReleasesURL,
		notify.GithubMinikubeReleasesAliyunURL, notify.GithubMinikubeBetaReleasesAliyunURL,
	}
	return func(request *http.Request) (*url.URL, error) {
		if request.URL.Hostname() == "metadata.google.internal" || slices.Contains(releaseLists, request.URL.String()) {
			return nil, fmt.Errorf("pulumi-minikube sends no request to %s", request.URL)
		}
		return next(request)
	}
}

// useDockerContext gives the library's image loader the daemon that the docker program uses.
func useDockerContext() {
	if os.Getenv("DOCKER_HOST") != "" {
		return
	}
	host, err := containerEngine{program: "docker"}.query(context.Background(), "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	if err == nil && host != "" {
		_ = os.Setenv("DOCKER_HOST", host)
	}
}
