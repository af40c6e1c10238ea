package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"
)

type row struct {
	step    string
	ran     bool
	took    time.Duration
	failure error
}

// facts describes the machine, in pairs of a name and a value.
func (s *scratch) facts() [][2]string {
	ask := func(program string, args ...string) string {
		printed, _ := exec.Command(program, args...).Output()
		return strings.TrimSpace(string(printed))
	}
	var engine string
	if s.onContainers() {
		engine, _ = s.engine(context.Background(), "info", "--format", map[string]string{
			"docker": "{{.ServerVersion}}, cgroup v{{.CgroupVersion}}, {{.Driver}}",
			"podman": "{{.Version.Version}}, cgroup {{.Host.CgroupsVersion}}, {{.Store.GraphDriverName}}",
		}[s.outputs.Driver])
	}
	return [][2]string{
		{"Provider", ask("git", "describe", "--always", "--dirty")},
		{"Pulumi", ask("pulumi", "version")},
		{
			"System",
			fmt.Sprintf("%s/%s, %d CPUs, as root: %t", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
				os.Geteuid() == 0),
		},
		{"Driver", strings.TrimSpace(s.outputs.Driver + " " + engine)},
		{"Runtime", cmp.Or(s.runtime, fmt.Sprint(s.inputs["containerRuntime"]))},
		{"Kubernetes", s.outputs.Version},
	}
}

func report(facts [][2]string, rows []row, folder string) string {
	lines := []string{"| Machine | |", "|---|---|"}
	for _, fact := range facts {
		lines = append(lines, fmt.Sprintf("| %s | %s |", fact[0], cmp.Or(fact[1], "unknown")))
	}
	lines = append(lines, "", "| Step | Result | Seconds |", "|---|---|---|")
	for _, r := range rows {
		result := "passed"
		if r.failure != nil {
			result = "**failed**: " + forThePublic(r.failure.Error(), folder)
		}
		if r.ran {
			lines = append(lines, fmt.Sprintf("| %s | %s | %.0f |", r.step, result, r.took.Seconds()))
		} else {
			lines = append(lines, fmt.Sprintf("| %s | not run | |", r.step))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// secretLike matches a URL's login, and any long run of characters that could be a key or a token.
var secretLike = regexp.MustCompile(`[^\s/"']+@|[A-Za-z0-9+=]{32,}`)

// forThePublic returns an error's first line, fit for a table's cell and free of what is the user's own.
func forThePublic(text, folder string) string {
	const longest = 300
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	text = strings.ReplaceAll(text, folder, "SCRATCH")
	if home, _ := os.UserHomeDir(); len(home) > 1 {
		text = strings.ReplaceAll(text, home, "~")
	}
	text = strings.ReplaceAll(secretLike.ReplaceAllString(text, "[hidden]"), "|", `\|`)
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
