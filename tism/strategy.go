package tism

import (
	"fmt"
	"slices"
	"strings"
)

// Routine is the number of a replication strategy. The routines themselves are
// in package replication.
type Routine uint16

// The routines that have a number. In a TISM, None leaves it to the target.
const (
	None Routine = iota
	Hold
	Pull
	Keep
	Instant
	Flood
	Popular
)

var routineNames = []string{"none", "hold", "pull", "keep", "instant", "flood", "popular"}

// ParseRoutine reads the name of a routine.
func ParseRoutine(text string) (Routine, error) {
	number := slices.Index(routineNames, strings.ToLower(text))
	if number <= int(None) {
		return None, fmt.Errorf("%.40q is not a strategy; try hold, pull, keep, instant, flood or popular", text)
	}
	return Routine(number), nil
}

func (r Routine) String() string {
	if int(r) < len(routineNames) {
		return routineNames[r]
	}
	return fmt.Sprintf("strategy %d", r)
}

// MaxStrategyData bounds the data that an object carries for its strategy.
const MaxStrategyData = 1024

// Strategy says how an object is replicated: a routine, and data for it alone.
type Strategy struct {
	Routine Routine `cbor:"1,keyasint"`
	Data    []byte  `cbor:"2,keyasint,omitempty"`
}

// Check refuses too much data.
func (s Strategy) Check() error {
	if len(s.Data) > MaxStrategyData {
		return fmt.Errorf("strategy data of %d bytes; the limit is %d", len(s.Data), MaxStrategyData)
	}
	return nil
}
