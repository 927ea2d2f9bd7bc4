package bus

import (
	"net/netip"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const sweepInterval = time.Second

// sweep tidies up at intervals until the server closes.
func (s *Server) sweep() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case now := <-ticker.C:
			seated := s.roster.sweep(now)
			if s.nats.NumClients()-seated > arrivalQuota.Connections {
				s.shedMute(arrivalQuota.Connections)
			}
		}
	}
}

// shedMute closes the oldest sockets that have not finished a TLS handshake,
// until no address has more than limit. One that sends no hello never reaches
// the roster, yet uses up a file descriptor until it times out.
func (s *Server) shedMute(limit int) {
	report, err := s.nats.Connz(&server.ConnzOptions{Sort: server.ByCid, Limit: server.DEFAULT_MAX_CONNECTIONS})
	if err != nil {
		return
	}
	mute := map[netip.Prefix][]uint64{}
	for _, conn := range report.Conns {
		if ip, err := netip.ParseAddr(conn.IP); err == nil && conn.TLSVersion == "" {
			group := addressGroup(ip)
			mute[group] = append(mute[group], conn.Cid)
		}
	}
	for _, ids := range mute {
		for _, id := range ids[:max(0, len(ids)-limit)] {
			_ = s.nats.DisconnectClientByID(id) // fails only if it is gone already
		}
	}
}
