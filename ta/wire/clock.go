package wire

import "example.org/ums/tism"

// Clock tells anyone the agent's time, against which an operator can check their own.
var Clock = Op[Nothing, tism.Time]{"clock", quick}
