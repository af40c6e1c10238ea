package job

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
)

// endOfHold is the byte that the plugin writes to a worker's standard input to let it go on after an EventHold.
const endOfHold = '.'

// Receive is the worker's side of Spawn. It reads the job from standard input, and returns it with a channel that gets
// a value at the end of each hold. From then on, the worker kills itself and its children when the plugin ends.
func Receive() (j Job, released <-chan struct{}) {
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatalf("reading the job: %v", err)
	}

	// The library and its child processes must not read from the plugin's pipe.
	fromPlugin := bufio.NewReader(os.Stdin)
	os.Stdin, _ = os.Open(os.DevNull)

	release := make(chan struct{}, 1)
	go func() {
		for {
			if _, err := fromPlugin.ReadBytes(endOfHold); err != nil {
				// The pipe has closed, so the plugin is gone.
				killGroup(os.Getpid())
				return
			}
			release <- struct{}{}
		}
	}()
	return j, release
}
