package tism

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

const (
	// DefaultGoal is the average look-up that popular aims under, unless its data says otherwise.
	DefaultGoal = 25 * time.Millisecond
	maxGoal     = math.MaxUint16 * time.Millisecond
)

// Goal returns the average look-up that [Popular] aims under. Its data gives that
// in milliseconds, as two big-endian bytes; any other data means [DefaultGoal].
func (s Strategy) Goal() time.Duration {
	if len(s.Data) != 2 || binary.BigEndian.Uint16(s.Data) == 0 {
		return DefaultGoal
	}
	return time.Duration(binary.BigEndian.Uint16(s.Data)) * time.Millisecond
}

// WithGoal returns the strategy with another goal. Zero leaves it as it is.
func (s Strategy) WithGoal(goal time.Duration) (Strategy, error) {
	switch {
	case goal == 0:
	case s.Routine != Popular:
		return s, fmt.Errorf("only the strategy popular has a goal, and this one is %v", s.Routine)
	case goal < time.Millisecond || goal > maxGoal:
		return s, fmt.Errorf("a goal cannot be %v; choose between 1ms and 65s", goal)
	default:
		s.Data = binary.BigEndian.AppendUint16(nil, uint16(goal.Milliseconds()))
	}
	return s, nil
}
