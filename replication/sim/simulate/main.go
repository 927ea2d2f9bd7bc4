// Simulate prints the tables of docs/strategies.md, and can write its plot.
package main

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"example.org/ums/replication/sim"
)

func main() {
	seed := flag.Uint64("seed", 1, "the same seed gives the same figures")
	plot := flag.String("plot", "", "write the plot to this SVG `file`")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	findings := sim.Study(*seed)
	fmt.Print(strings.Join(findings.Tables(), "\n"))
	if *plot == "" {
		return
	}
	if err := os.WriteFile(*plot, []byte(findings.Plot()), 0o644); err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
}
