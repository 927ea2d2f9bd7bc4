package rig

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"testing"
)

var seedFlag = flag.Uint64("seed", 0, "the seed that chooses when to kill (default: a new one)")

// Seeded returns a source of chance, and prints its seed for -seed to take back.
func Seeded(t *testing.T) *rand.Rand {
	seed := cmp.Or(*seedFlag, rand.Uint64())
	t.Logf("-seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}
