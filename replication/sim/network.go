package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/tism"
)

const (
	// Agents lie in a square. A message takes lastMile, and crossing for each
	// side's length that it travels: 6 to 260 ms there and back, 100 on average.
	lastMile = 3 * time.Millisecond
	crossing = 90 * time.Millisecond
	// timeout is how long it takes to give up on an answer.
	timeout = 10 * time.Second
	// overhead is the bytes around every message.
	overhead = 100
	megabit  = 1e6 / 8
)

var uplinks = []float64{20 * megabit, 100 * megabit, 1000 * megabit}

// agent is one TA.
type agent struct {
	domain keys.Domain
	x, y   float64
	// uplink is in bytes a second, and is taken up by chunks until busy.
	uplink   float64
	busy     time.Duration
	stats    map[*agent]*choice.Stats
	replicas []*replica
	peers    []*agent
}

// network carries messages between agents, or loses them.
type network struct {
	clock
	chance    *rand.Rand
	loss      float64
	partition Period
	// sent counts the bytes of all messages, lost or not.
	sent int64
}

func newAgent(number int, chance *rand.Rand) *agent {
	return &agent{
		domain: keys.Domain(fmt.Sprintf("ta%d.example", number)),
		x:      chance.Float64(), y: chance.Float64(),
		uplink: uplinks[chance.IntN(len(uplinks))],
		stats:  map[*agent]*choice.Stats{},
	}
}

func (a *agent) latency(b *agent) time.Duration {
	if a == b {
		return 0
	}
	return lastMile + time.Duration(math.Hypot(a.x-b.x, a.y-b.y)*float64(crossing))
}

// across reports whether a partition would come between two agents.
func (a *agent) across(b *agent) bool { return a.x < 0.5 != (b.x < 0.5) }

// send waits while a message travels, and reports whether it arrived. Chunks
// queue for the sender's uplink, and all else goes ahead of them.
func (n *network) send(from, to *agent, size int) bool {
	if from == to {
		return true
	}
	n.sent += int64(size + overhead)
	sending := time.Duration(float64(size+overhead) / from.uplink * float64(time.Second))
	if size >= tism.ChunkSize {
		from.busy = max(from.busy, n.now) + sending
		sending = from.busy - n.now
	}
	n.sleep(sending + from.latency(to))
	cut := n.partition.has(n.now) && from.across(to)
	return !cut && n.chance.Float64() >= n.loss
}

// call sends a request, runs serve at the other end, and waits for a reply of
// the size that serve returns. If either message is lost, it waits in vain.
func (n *network) call(from, to *agent, size int, serve func() int) bool {
	deadline := n.now + timeout
	if n.send(from, to, size) && n.send(to, from, serve()) {
		return true
	}
	n.sleep(deadline - n.now)
	return false
}
