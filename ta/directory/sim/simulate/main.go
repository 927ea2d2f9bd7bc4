// Simulate prints the tables of docs/ring.md.
package main

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"example.org/ums/ta/directory/sim"
)

func main() {
	seed := flag.Uint64("seed", 1, "the same seed gives the same figures")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	fmt.Print(strings.Join(sim.Study(*seed).Tables(), "\n"))
}
