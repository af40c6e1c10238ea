// Command selftest takes a cluster through each class of change, on this machine's own driver and
// runtime, and prints a table for a bug report. `make selftest` runs it.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"
)

func main() {
	driver := flag.String("driver", "", "the cluster's driver; minikube's own choice if empty")
	runtime := flag.String("runtime", "", "the cluster's container runtime; minikube's own choice if empty")
	name := flag.String("name", "selftest-"+strings.ToLower(rand.Text()[:6]), "the cluster's name")
	flag.Parse()
	if err := run(*name, *driver, *runtime); err != nil {
		fmt.Fprintln(os.Stderr, "selftest:", err)
		os.Exit(1)
	}
}

func run(name, driver, runtime string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s, err := newScratch(ctx, name, driver, runtime)
	if err != nil {
		return err
	}
	var rows []row
	take := func(ctx context.Context, name string, do func(context.Context) error) bool {
		fmt.Fprintln(os.Stderr, "selftest:", name)
		began := time.Now()
		err := do(ctx)
		rows = append(rows, row{step: name, ran: true, took: time.Since(began), failure: err})
		return err == nil
	}
	passed := true
	for _, next := range s.steps() {
		if passed {
			passed = take(ctx, next.name, next.do)
		} else {
			rows = append(rows, row{step: next.name})
		}
	}
	stop()
	passed = take(context.Background(), "Destroy", s.destroy) && passed
	fmt.Print(report(s.facts(), rows, s.folder))
	if !passed {
		return fmt.Errorf("a step failed; the stack and the logs are in %s", s.folder)
	}
	return os.RemoveAll(s.folder)
}
