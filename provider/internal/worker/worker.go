// Package worker carries out one job with minikube's library. It runs in a process of its own, because the library
// keeps its options in global variables and exits on errors. Only main imports it.
package worker

import (
	"context"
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
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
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

// Run reads a job from standard input and carries it out. Events go to standard output, and the log to standard error.
// minikube exits the process when the job fails.
func Run() {
	setUpLibrary()
	defer klog.Flush()

	// minikube runs this binary again as its 9p mount daemon, which has a command line and outlives the job.
	if os.Getenv(constants.IsMinikubeChildProcess) != "" {
		cmd.Execute()
		return
	}
	machine.StartDriver(flags.CommandOptions())

	j, released := job.Receive()
	linked.AmendContainers(func(node *kic.Config) error { return amendContainer(j, node) })
	// The plugin has asked Docker the same, and has reported a failure if the cluster needs Docker.
	if caller, _ := engineClient(oci.Docker).Caller(context.Background()); caller.HasOwnNetwork() {
		linked.UsePublishedPorts()
	}
	guard := &eventGuard{
		job:       j,
		out:       os.Stdout,
		exit:      os.Exit,
		released:  released,
		downloads: installDownloadTransport(),
	}
	register.SetOutputFile(guard)
	redirectLog(newLogReader(j, guard))
	out.SetJSON(true)

	args, err := prepareCommand(j)
	if err != nil {
		exit.Message(reason.Usage, "{{.error}}", out.V{"error": err})
	}
	os.Args = append(os.Args[:1], args...)
	cmd.Execute()
}

// setUpLibrary does the set-up of minikube's own main function. It also fixes the language, since we recognise
// minikube's messages by their English words.
func setUpLibrary() {
	klog.LogToStderr(true)
	log.SetOutput(os.Stderr)
	translate.SetPreferredLanguage(language.AmericanEnglish)
	transport := http.DefaultTransport.(*http.Transport)
	transport.Proxy = refuseUnaskedRequests(transport.Proxy)
	out.SetOutFile(os.Stdout)
	out.SetErrFile(os.Stderr)
}

// redirectLog sends each line of minikube's two loggers to the reader, once.
func redirectLog(reader io.Writer) {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	// klog also writes warnings and errors to the output for INFO.
	klog.SetOutputBySeverity("INFO", reader)

	machinelog.SetDebug(true)
	machinelog.SetOutWriter(reader)
	machinelog.SetErrWriter(reader)
}

// prepareCommand sets minikube up for the job, and returns the command line that runs it.
func prepareCommand(j job.Job) ([]string, error) {
	globalFlags := []string{"--profile=" + j.Profile, "--skip-audit"}
	pinSettings(slices.Concat(j.Args, globalFlags, []string{"--interactive=false"}))
	if j.Kind == job.Command {
		return slices.Concat(j.Args, globalFlags, []string{"--output=json"}), nil
	}

	// Any other job becomes a new minikube command, so that it runs after the set-up that all commands share.
	name := string(j.Kind) + "-job"
	cmd.RootCmd.AddCommand(&cobra.Command{
		Use: name,
		Run: func(*cobra.Command, []string) {
			if err := perform(j); err != nil {
				exit.Message(reason.Kind{ID: "MINIKUBE_FAILED"}, "{{.error}}", out.V{"error": err})
			}
		},
	})
	// The library reads the flags of `minikube start` in those jobs too.
	if err := linked.StartCommand().ParseFlags(j.Args); err != nil {
		return nil, err
	}
	return append([]string{name}, globalFlags...), nil
}

// pinSettings sets each IgnoresEnvironment option to its value in args, or else to its default. A MINIKUBE_*
// variable or a global setting then can't change what the operation is, for example into a dry run.
func pinSettings(args []string) {
	inputOnly := map[string]bool{}
	for _, o := range options.All {
		if o.IgnoresEnvironment {
			inputOnly[o.Flag] = true
			viper.Set(o.Flag, linked.Builtin().FlagDefault(o.Flag)[0])
		}
	}
	for _, arg := range args {
		flag, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if inputOnly[flag] {
			viper.Set(flag, value)
		}
	}
}

type proxyFunc = func(*http.Request) (*url.URL, error)

// refuseUnaskedRequests stops minikube's update check and its probe for a cloud's metadata server, which have no
// switch. It wraps a transport's Proxy function, because a transport calls that before it resolves or dials anything.
func refuseUnaskedRequests(next proxyFunc) proxyFunc {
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
