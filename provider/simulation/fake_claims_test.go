package simulation

import (
	"errors"
	"io"
	"slices"
	"strings"
)

func isClaimsScript(word string) bool { return strings.Contains(word, "pulumi-minikube-claims.lock") }

// claims is claims.sh, for one claim that all nodes share. args[0] is the script's action.
func (f *fake) claims(machine string, args []string, stdin io.Reader, stdout io.Writer) error {
	var input []byte
	if args[0] == "stage" {
		input, _ = io.ReadAll(stdin)
	}
	var output string
	tidy := func() { f.nodes[machine].kubeletFrozen, f.volumes[machine].stagedClaim = false, "" }
	err := f.call(args[0]+" claims", args[0] != "locate", func() error {
		node, volume := f.nodes[machine], f.volumes[machine]
		if (args[0] == "pack" || args[0] == "swap") && !node.kubeletFrozen {
			return errors.New("pods may use the claim")
		}
		switch args[0] {
		case "locate":
			folder := args[len(args)-1]
			output = "1:1\tfalse\t" + folder
			for _, mount := range args[1:slices.Index(args, "--")] {
				if inMount, found := strings.CutPrefix(folder, mount+"/"); found {
					output += "\t" + mount + "\t" + inMount
				}
			}
		case "guard":
			output = "guarding\n"
		case "tidy":
			tidy()
		case "freeze":
			node.kubeletFrozen = true
			output = "{}"
		case "thaw":
			node.kubeletFrozen = false
		case "pack":
			output = volume.claim
		case "stage":
			volume.stagedClaim = string(input)
		case "swap":
			volume.claim, volume.stagedClaim = volume.stagedClaim, volume.claim
		}
		return nil
	})
	if err == nil && output != "" {
		_, err = io.WriteString(stdout, output)
	}
	// A guard waits until the plugin closes its standard input, and then cleans up, also after a kill.
	if err == nil && args[0] == "guard" {
		_, err = io.ReadAll(stdin)
		f.mutex.Lock()
		defer f.mutex.Unlock()
		tidy()
	}
	return err
}
