package bus

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"example.org/ums/internal/crowd"
	"example.org/ums/ta/wire/link"
)

const sweepInterval = time.Second

// sweep tidies up until the server closes: at intervals, and when sockets arrive.
func (s *Server) sweep() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	most := maxStrangers()
	for {
		select {
		case <-s.life.Done():
			return
		case now := <-ticker.C:
			s.roster.sweep(now)
			s.shedDeaf(maxGuestBacklog)
		case <-s.stirred:
		}
		// Listing the sockets is costly, so it makes room for many.
		if s.nats.NumClients()-s.roster.seated() > most {
			s.crowded.Do(func() {
				s.log.Warn("too many connections are open, so the oldest make way", "at", s.address, "of", "strangers")
			})
			s.shedStrangers(most - most/8)
		}
	}
}

// shedStrangers closes sockets that have not logged in, until only so many are
// left. One that sends no hello never reaches the roster, so nats-server is asked.
func (s *Server) shedStrangers(most int) {
	report, err := s.nats.Connz(&server.ConnzOptions{Sort: server.ByCid, Limit: server.DEFAULT_MAX_CONNECTIONS})
	if err != nil {
		return
	}
	var strangers crowd.Crowd[uint64, netip.Prefix]
	for _, conn := range report.Conns {
		if ip, err := netip.ParseAddr(conn.IP); err == nil && !s.roster.claimed(conn.Cid) {
			strangers.Join(conn.Cid, addressGroup(ip))
		}
	}
	for id, over := strangers.Thin(most); over; id, over = strangers.Thin(most) {
		if !s.roster.claimed(id) {
			_ = s.nats.DisconnectClientByID(id) // fails only if it is gone already
		}
	}
}

// shedDeaf cuts the guests with the most queued for them, until all have only so many bytes.
func (s *Server) shedDeaf(most int) {
	guests, queued := s.roster.inLane(link.Guest), map[uint64]int{}
	for _, id := range guests {
		queued[id] = s.queued(id)
	}
	slices.SortFunc(guests, func(a, b uint64) int { return cmp.Compare(queued[a], queued[b]) })
	for _, id := range guests {
		if most -= queued[id]; most < 0 {
			s.roster.kickID(id)
		}
	}
}
