package peers

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

func (s Commands) listPeers(ctx context.Context, agent wire.Caller, _ []string) error {
	results, err := steward.Peers(ctx, agent)
	if err != nil {
		return err
	}
	return cli.Table(s.Shell, results, "DOMAIN SOURCE KEY ADDRESSES TREE MIRRORED "+statsHeading, func(p steward.Peer) []string {
		return append([]string{
			string(p.Domain), p.Source, fmt.Sprintf("%.12s", p.Key), strings.Join(p.Endpoints, " "), p.Place(),
			cli.Bytes(p.Mirrored) + " of " + cli.Bytes(p.Allowance),
		}, statsCells(p.Stats)...)
	})
}

const statsHeading = "RTT SPEED IN-FLIGHT REQUESTS FAILED BAD-CHUNKS PROTOCOL"

func statsCells(s *steward.Stats) []string {
	if s == nil {
		s = &steward.Stats{}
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
	return append(cells, protocol(s))
}

func protocol(s *steward.Stats) string {
	switch {
	case s.Behind != "":
		return "none shared: upgrade " + string(s.Behind)
	case s.Version == 0:
		return "-"
	}
	return strconv.Itoa(int(s.Version))
}
