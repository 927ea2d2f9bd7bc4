// Simulate prints the tables of docs/routing.md.
package main

import (
	"flag"
	"fmt"
	"os"

	"example.org/ums/ta/router/sim"
)

func main() {
	var s sim.Scenario
	flag.Uint64Var(&s.Seed, "seed", 1, "chooses the tree, the shops and the askers")
	flag.IntVar(&s.Agents, "agents", 1000, "the number of TAs, at least 2")
	flag.IntVar(&s.Shops, "shops", 25, "how many of the TAs have a shop, at least 1")
	if flag.Parse(); flag.NArg() > 0 || s.Agents < 2 || s.Shops < 1 || s.Shops > s.Agents {
		flag.Usage()
		os.Exit(2)
	}
	result, err := s.Run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
	fmt.Print(result)
}
