package talk

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/transcript"
)

// Common is the [Source] of a hosted account. It reads the rooms that are at home on
// its server through the host's commons, whether or not the cache has their posts, and
// all else from the cache. A post there costs it no transaction.
type Common struct {
	Cache
	// run tells the marks that it has given from those of an earlier opening of the account.
	run   uint64
	given atomic.Pointer[givenMark]

	mu sync.Mutex // guards what follows
	// outlook is good until stale is closed, and so is idle: a mark of the cache
	// after which that has no news.
	outlook *outlook
	stale   <-chan struct{}
	idle    Mark
}

func newCommon(d *device.Device) *Common { return &Common{Cache: Cache{d}, run: rand.Uint64()} }

// outlook is what the cache said of the user's rooms.
type outlook struct {
	stamp replica.Stamp
	rooms []room
	// cached has the links of the other targets, which may once have been read in common.
	cached map[target.ID]transcript.Name

	mu      sync.Mutex // guards signers
	signers map[*keys.Certificate]signer
}

// room is a venue that is read in common.
type room struct {
	Venue
	// links is its chain, oldest first.
	links []replica.Held
	// joined is when the user came into it.
	joined tism.Time
	// mirrored says that a post needs other homes too.
	mirrored bool
}

func (o *outlook) room(name transcript.Name) (room, bool) {
	for _, r := range o.rooms {
		if r.Name == name {
			return r, true
		}
	}
	return room{}, false
}

func outlookOf(s device.Tx) *outlook {
	o := &outlook{stamp: s.Stamp(), cached: map[target.ID]transcript.Name{}, signers: map[*keys.Certificate]signer{}}
	chains := map[target.ID][]replica.Held{}
	for _, chain := range s.CommonRooms() {
		chains[chain[len(chain)-1].ID] = chain
	}
	for _, v := range venues(s) {
		if links, ok := chains[v.Target.ID]; ok {
			o.rooms = append(o.rooms, room{v, links, s.Joined(links), len(s.Place(v.Target.ID, v.Target.Home).Mirrors) > 0})
		} else if v.Target.Title.Kind == target.Room {
			for _, link := range s.Chain(v.Target) {
				o.cached[link.ID] = v.Name
			}
		}
	}
	return o
}

// look is see, unless ctx has ended.
func (c *Common) look(ctx context.Context) (*outlook, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.see()
}

// see returns the outlook, and reads the cache only if that has changed.
func (c *Common) see() (*outlook, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.outlook != nil && !closed(c.stale) {
		return c.outlook, nil
	}
	stale := c.Device.Changed()
	now, err := device.Peek(c.Device, func(s device.Tx) *outlook {
		if c.outlook != nil && c.outlook.stamp == s.Stamp() {
			return c.outlook
		}
		return outlookOf(s)
	})
	if err != nil {
		return nil, err
	}
	c.outlook, c.stale, c.idle = now, stale, ""
	return now, nil
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Changed implements [Source]. Its listeners wait for the cache as well.
func (c *Common) Changed() <-chan struct{} { return c.Device.Heard() }
