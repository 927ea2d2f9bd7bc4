package tism

import "time"

// Time is a count of microseconds since 1970. Zero stands for none.
type Time int64

// MaxTime is the last second of the year 9998.
const MaxTime Time = 253370764799_000000

// At converts from the standard library's time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// Std converts to the standard library's time, in UTC.
func (t Time) Std() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return t.Std().Sub(earlier.Std()) }

// Valid reports whether t may stand in an object.
func (t Time) Valid() bool { return 0 <= t && t <= MaxTime }

// Passed reports whether t is set and no later than now.
func (t Time) Passed(now Time) bool { return t != 0 && t <= now }
