package fair

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/tism"
)

var disk = Limits{Capacity: 1_080_000, MaxSize: 1000, MaxTTL: 3 * time.Hour, Grain: 20 * time.Second}

const epoch tism.Time = 1_800_000_000_000_000

// client puts at a steady rate, give or take a tenth.
type client struct {
	size int64
	ttl  time.Duration
	// bid is 1 for a rate that would fill a fifteenth of the disk.
	bid   float64
	start time.Duration

	next           tism.Time
	dropped        int
	asked, granted int64 // bytes, while measuring
	longestWait    time.Duration
}

// share returns the fifteenths of the disk that the client held on average.
func (c *client) share(measured time.Duration) float64 {
	return float64(c.granted) * c.ttl.Seconds() / measured.Seconds() / (float64(disk.Capacity) / 15)
}

// simulate runs the clients in simulated time, and measures their shares from
// one time to another. It fails the test if the disk is ever overfull.
func simulate(t *testing.T, disk Limits, clients []*client, from, to time.Duration) {
	var pool Pool
	var stored Promises
	var offered []tism.Time // by key
	chance, now, names := rand.New(rand.NewPCG(6, 6)), epoch, map[Client]*client{}
	for i, c := range clients {
		names[Client(rune('a'+i))], c.next = c, epoch.Add(c.start)
	}
	measuring := func() bool { return now.Sub(epoch) >= from }
	take := func(put Put, lease Lease) {
		c := names[put.Client]
		if measuring() {
			c.longestWait = max(c.longestWait, now.Sub(offered[binary.BigEndian.Uint32(put.Key)]))
			c.granted += put.Size
		}
		stored = stored.After(now)
		if stored.Add(lease); total(stored) > disk.Capacity {
			t.Fatalf("%d bytes are stored after %v", total(stored), now.Sub(epoch))
		}
	}
	for now.Sub(epoch) < to {
		c := slices.MinFunc(clients, func(a, b *client) int { return int(a.next - b.next) })
		if due := pool.Due(disk, now); due != 0 && due <= c.next {
			now = due
			if put, lease, ok := pool.Next(disk, now); ok {
				take(put, lease)
			}
			continue
		}
		now = c.next
		put := Put{Client: Client(rune('a' + slices.Index(clients, c))), Key: binary.BigEndian.AppendUint32(nil, uint32(len(offered))), Size: c.size, TTL: c.ttl}
		if offered = append(offered, now); measuring() {
			c.asked += c.size
		}
		if lease, err := pool.Offer(disk, put, now); err == nil {
			take(put, lease)
		} else if !errors.Is(err, ErrWaiting) && measuring() {
			c.dropped++
		}
		gap := float64(c.size) * float64(c.ttl) * 15 / float64(disk.Capacity) / c.bid
		c.next = now.Add(time.Duration(gap * (1 + chance.NormFloat64()/10)))
	}
}

func total(p Promises) (sum int64) {
	for _, lease := range p {
		sum += lease.Size
	}
	return sum
}

// fifteen returns the clients of OpenDHT's evaluation: five mixes of size and
// time to live, at each of three bids.
func fifteen(greed float64) (clients []*client) {
	for _, bid := range []float64{greed, 1, 0.5} {
		for _, mix := range [][2]int64{{1000, 60}, {1000, 30}, {1000, 12}, {500, 60}, {200, 60}} {
			clients = append(clients, &client{size: mix[0], ttl: time.Duration(mix[1]) * time.Minute, bid: bid})
		}
	}
	return clients
}

func equalWithin5Percent(t *testing.T, clients []*client, measured time.Duration, want float64) {
	t.Helper()
	var shares []float64
	for _, c := range clients {
		shares = append(shares, c.share(measured))
	}
	t.Logf("shares %.3f, of an ideal %.3f", shares, want)
	if least, most := slices.Min(shares), slices.Max(shares); most > 1.05*least || least < 0.95*want || most > 1.05*want {
		t.Error("the shares are not within 5% of each other and of the ideal")
	}
}

func TestFifteenClientsShareFairly(t *testing.T) {
	// The first hours are left out: the greedy fill the empty disk at once, and
	// until their leases end, all share only the reserved rate.
	const warm, measured = 2 * time.Hour, 2 * time.Hour
	for _, greed := range []float64{1, 2, 3} {
		t.Run(fmt.Sprint("bid ", greed), func(t *testing.T) {
			t.Parallel()
			clients := fifteen(greed)
			simulate(t, disk, clients, warm, warm+measured)
			// The modest ten take 7.5 fifteenths, which leaves 1.5 for each of five.
			equalWithin5Percent(t, clients[:5], measured, min(greed, 1.5))
			var longest time.Duration
			for i, c := range clients {
				if c.bid > 1 {
					continue
				}
				if longest = max(longest, c.longestWait); c.dropped > 0 || c.granted < c.asked-c.size {
					t.Errorf("client %d got %d of %d bytes, and %d puts were dropped", i+1, c.granted, c.asked, c.dropped)
				}
			}
			t.Logf("the longest wait within a share is %v", longest)
		})
	}
}

func TestALateStarterIsNotStarved(t *testing.T) {
	const late = 5 * time.Hour
	disk := disk
	disk.MaxSize, disk.Grain = 4000, time.Minute
	for name, ttl := range map[string]time.Duration{"the longest leases": disk.MaxTTL, "short leases": time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var clients []*client
			for _, start := range []time.Duration{0, time.Hour, 2 * time.Hour, late} {
				clients = append(clients, &client{size: disk.MaxSize, ttl: ttl, bid: 8, start: start})
			}
			simulate(t, disk, clients, late, late+3*time.Hour)
			equalWithin5Percent(t, clients, 3*time.Hour, 15.0/4)
			// Each put of a full queue waits for one of every client's, at the reserved rate.
			bound := time.Duration((MaxWaiting + 1) * 4 * float64(disk.MaxSize) / disk.Rate() * float64(time.Second))
			if wait := clients[3].longestWait; wait > bound {
				t.Errorf("it waited %v, and %v is promised", wait, bound)
			}
		})
	}
}
