package discover

import "fmt"

// quoted wraps an error whose text the other side may have had a hand in, as
// with the names in a certificate. It prints short, quoted and on one line.
type quoted struct{ cause error }

func (q quoted) Error() string { return fmt.Sprintf("%.200q", q.cause.Error()) }

func (q quoted) Unwrap() error { return q.cause }
