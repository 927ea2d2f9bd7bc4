package wire

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// PeerStats is what an agent has measured of its own requests to a peer, since
// it started.
type PeerStats struct {
	// RoundTrip, in microseconds, and Throughput, in bytes a second, are running
	// averages, and zero until measured.
	RoundTrip  int64 `cbor:"1,keyasint,omitempty"`
	Throughput int64 `cbor:"2,keyasint,omitempty"`
	InFlight   int   `cbor:"3,keyasint,omitempty"`
	Requests   int64 `cbor:"4,keyasint,omitempty"`
	Failures   int64 `cbor:"5,keyasint,omitempty"`
	BadChunks  int64 `cbor:"6,keyasint,omitempty"`
	Bytes      int64 `cbor:"7,keyasint,omitempty"`
	// Version is that of the protocol, as last agreed. If none could be, Behind is
	// the agent to upgrade: the peer, or this one.
	Version link.Version `cbor:"30,keyasint,omitempty"`
	Behind  keys.Domain  `cbor:"31,keyasint,omitempty"`
}
