package link

import "time"

// Lane is the standing that a key asks for at login. Each lane has its own
// limits, so that a crowd in one does not delay another.
type Lane string

// The lanes.
const (
	Guest    Lane = "guest"    // a key that the server need not know
	Device   Lane = "device"   // a device of one of the server's users
	Peer     Lane = "peer"     // another target agent
	Operator Lane = "operator" // whoever runs the server
)

// MaxPayload is the size of the largest request or reply.
const MaxPayload = 1 << 20

// Lanes lists every lane.
func Lanes() []Lane { return []Lane{Guest, Device, Peer, Operator} }

// MaxRequest is the size of the largest request in this lane.
func (l Lane) MaxRequest() int {
	if l == Guest {
		return 64 << 10
	}
	return MaxPayload
}

// Window is how much one connection may have sent and not had answered.
type Window struct{ Requests, Bytes int }

// Window returns the window of a connection in this lane.
func (l Lane) Window() Window {
	if l == Guest {
		return Window{Requests: 16, Bytes: 256 << 10}
	}
	return Window{Requests: 256, Bytes: 8 << 20}
}

// Pause is how long a connection must stay quiet for each request of this size
// that was turned away. Pauses add up. A client that observes them and its
// [Window] is never taken for a flooder.
func (l Lane) Pause(size int) time.Duration {
	unit := time.Millisecond
	if l == Guest {
		unit = 10 * time.Millisecond
	}
	return unit * time.Duration(1+size/(64<<10))
}
