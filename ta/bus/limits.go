package bus

import (
	"time"

	"example.org/ums/internal/crowd"
	"example.org/ums/ta/wire/link"
)

// Limits bounds one lane. Here and in [Quota], zero means no bound.
type Limits struct {
	MaxRequest int           // bytes in one request
	Lifetime   time.Duration // of one connection

	PerKey     Quota
	PerAddress Quota // an IPv4 address, or an IPv6 /64
	Total      Quota
}

// Quota bounds what some group of connections may use together.
type Quota struct {
	Connections int
	// Displace has a login past Connections take the place of another, as in [crowd.Crowd.Thin].
	Displace bool
	Logins   Rate
	Requests Rate
	InFlight int // requests begun and not yet answered
	Bytes    int // in those requests
}

// Rate allows Burst events at once, and PerSecond of them in the long run.
type Rate struct {
	PerSecond float64
	Burst     int
}

// DefaultLimits returns the limits of a lane that [Config] says nothing about.
func DefaultLimits(lane link.Lane) Limits {
	if lane == link.Guest {
		// Anyone can mint a key, so it is the address that holds a guest back.
		return Limits{
			MaxRequest: lane.MaxRequest(),
			Lifetime:   time.Minute,
			PerKey:     Quota{Connections: 64, Logins: Rate{50, 500}, Requests: Rate{100, 500}, InFlight: 32, Bytes: 1 << 20},
			PerAddress: Quota{Logins: Rate{100, 2000}, Requests: Rate{500, 4000}, InFlight: 128, Bytes: 4 << 20},
			Total:      Quota{Connections: min(256, crowd.Files()/16), Displace: true, Logins: Rate{500, 8000}, Requests: Rate{2500, 16_000}, InFlight: 1024, Bytes: 32 << 20},
		}
	}
	return Limits{
		MaxRequest: lane.MaxRequest(),
		PerKey:     Quota{Connections: 256, Logins: Rate{500, 2000}, Requests: Rate{50_000, 50_000}, InFlight: 1024, Bytes: 32 << 20},
		Total:      Quota{Connections: 16_384, Logins: Rate{5000, 20_000}, Requests: Rate{500_000, 500_000}, InFlight: 16_384, Bytes: 512 << 20},
	}
}

// Before login a connection has no lane, and is known only by its address.
var arrivalQuota = Quota{Connections: 1024, Logins: Rate{1000, 4000}}

// maxStrangers bounds the sockets that have not logged in, and maxSockets all of them.
func maxStrangers() int { return min(1000, crowd.Files()/16) }
func maxSockets() int   { return min(1<<16, crowd.Files()/4) }

const (
	// loginTimeout bounds the TLS handshake, and then the wait for CONNECT.
	loginTimeout = 10 * time.Second
	// maxSubscriptions leaves a connection its replies and its wakes.
	maxSubscriptions = 2
	maxControlLine   = 1024
	maxCertificate   = 2048

	// maxPending is what nats-server may queue for one client; it drops
	// messages from three quarters of that. Replies wait for the queue to fall
	// below maxBacklog, so that an honest client never gets there.
	maxPending = 8 << 20
	maxBacklog = 2 << 20
	// maxGuestBacklog is what may be queued for all guests together.
	maxGuestBacklog = 32 << 20
	// writeTimeout is how long a client may take to read what is queued.
	writeTimeout = 2 * time.Minute
	pingInterval = time.Minute
	// maxLanePending is what may be queued for the reader of a whole lane.
	maxLanePending = 256 << 20

	// maxDebt is how far a client may fall behind on the pauses it owes.
	maxDebt = time.Second
)
