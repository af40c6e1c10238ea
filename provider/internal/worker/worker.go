// Package worker does one job with minikube's library, in a process of its own: the library keeps its
// options in globals, and exits on errors. Only main imports it.
package worker

import (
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

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Run does one job with minikube's library. Events go to standard output and the log to
// standard error. minikube exits the process when the job fails.
func Run() {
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

	j, released := job.Receive()
	linked.AmendContainers(amendment(j))
	guard := &eventGuard{job: j, out: os.Stdout, exit: os.Exit, released: released, downloads: carryDownloads()}
	register.SetOutputFile(guard)
	lines := newLogReader(j, guard)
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

// prepareCommand returns the command line for the job, with this machine's settings kept from
// deciding what the operation is.
func prepareCommand(j job.Job) ([]string, error) {
	for _, o := range options.All {
		if o.InputOnly {
			viper.Set(o.Flag, linked.Builtin().FlagDefault(o.Flag)[0])
		}
	}
	common := []string{"--profile=" + j.Profile, "--skip-audit"}
	for _, arg := range slices.Concat(j.Args, common, []string{"--interactive=false"}) {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if slices.ContainsFunc(options.All, func(o *options.Option) bool { return o.InputOnly && o.Flag == name }) {
			viper.Set(name, value)
		}
	}
	if j.Kind == job.Command {
		return slices.Concat(j.Args, common, []string{"--output=json"}), nil
	}
	cmd.RootCmd.AddCommand(&cobra.Command{Use: string(j.Kind) + "-job", Run: func(*cobra.Command, []string) {
		if err := perform(j); err != nil {
			exit.Message(reason.Kind{ID: "MINIKUBE_FAILED"}, "{{.error}}", out.V{"error": err})
		}
	}})
	return append([]string{string(j.Kind) + "-job"}, common...), linked.StartCommand().ParseFlags(j.Args)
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
		if request.URL.Hostname() == linked.MetadataHost || slices.Contains(releaseLists, request.URL.String()) {
			return nil, fmt.Errorf("pulumi-minikube sends no request to %s", request.URL)
		}
		return next(request)
	}
}
