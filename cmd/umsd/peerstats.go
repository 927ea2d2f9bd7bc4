package main

import (
	"strconv"
	"time"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// peerStats is [wire.PeerStats] as `peer ls` shows it.
type peerStats struct {
	RoundTrip  int64        `json:"round_trip_us"`
	Throughput int64        `json:"bytes_per_second"`
	InFlight   int          `json:"in_flight"`
	Requests   int64        `json:"requests"`
	Failures   int64        `json:"failures"`
	BadChunks  int64        `json:"bad_chunks"`
	Bytes      int64        `json:"bytes"`
	Version    link.Version `json:"protocol,omitempty"`
	Behind     keys.Domain  `json:"must_upgrade,omitempty"`
}

const statsHeading = "RTT SPEED IN-FLIGHT REQUESTS FAILED BAD-CHUNKS PROTOCOL"

func showStats(s *wire.PeerStats) *peerStats { return (*peerStats)(s) }

func (s *peerStats) cells() []string {
	if s == nil {
		s = &peerStats{}
	}
	roundTrip, speed := "-", "-"
	if s.RoundTrip > 0 {
		roundTrip = strconv.FormatFloat(float64(s.RoundTrip)/float64(time.Millisecond.Microseconds()), 'f', 1, 64) + " ms"
	}
	if s.Throughput > 0 {
		speed = cli.Bytes(s.Throughput) + "/s"
	}
	cells := []string{roundTrip, speed}
	for _, count := range []int64{int64(s.InFlight), s.Requests, s.Failures, s.BadChunks} {
		cells = append(cells, strconv.FormatInt(count, 10))
	}
	return append(cells, s.protocol())
}

func (s *peerStats) protocol() string {
	switch {
	case s.Behind != "":
		return "none shared: upgrade " + string(s.Behind)
	case s.Version == 0:
		return "-"
	}
	return strconv.Itoa(int(s.Version))
}
