package aliases

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/state"
	"example.org/ums/ua/internal/uplink"
)

// choices has the leg that each thread took last, as its lot.
const choices state.Table[keys.Hash] = "alias-thread" // the hash of the alias and the thread

// probePatience is how long a leg's server has to answer.
const probePatience = 15 * time.Second

// threadOf names a message's thread by the first message that is known of it. Lines of
// plain text that answer nothing are one thread for each author.
func threadOf(s device.Tx, head tism.Head) string {
	seen := map[string]bool{}
	for head.Parent != "" && !seen[head.Parent] {
		seen[head.Parent] = true
		parent, known := s.Identified(head.Parent, "")
		if !known {
			return head.Parent
		}
		head = parent.Head
	}
	return cmp.Or(head.MessageID, string(head.Author.Address))
}

// choose tries first the leg that the thread has taken, and then the others by lots that
// every sender draws alike. So threads are spread evenly, and all who write in one agree.
func (w *walk) choose(ctx context.Context, legs []alias.Leg, p target.Passage) (_ []Hop, none, _ error) {
	draw := keys.Sum("alias thread", codec.Encode([]string{string(p.Last()), w.thread}))
	lot := func(l alias.Leg) keys.Hash {
		return keys.Sum("alias lot", slices.Concat(draw[:], l.Invite.Target[:], []byte(l.Address)))
	}
	last, err := device.Peek(w.d, func(s device.Tx) keys.Hash { h, _ := choices.Get(s.State, state.Row(draw[:])); return h })
	if err != nil {
		return nil, nil, err
	}
	place := func(l alias.Leg) []byte {
		if h := lot(l); h != last {
			return h[:]
		}
		return nil
	}
	for _, leg := range slices.SortedFunc(slices.Values(legs), func(a, b alias.Leg) int { return bytes.Compare(place(a), place(b)) }) {
		limited, cancel := context.WithTimeout(ctx, probePatience)
		hop, err := w.leg(limited, leg, p, true)
		late := limited.Err() != nil
		if cancel(); err != nil || ctx.Err() != nil {
			return nil, nil, cmp.Or(err, ctx.Err())
		}
		found := ends([]Hop{hop})
		switch why := found[0].Err; {
		case slices.ContainsFunc(found, func(l outbox.Leg) bool { return l.Err == nil }):
			return []Hop{hop}, nil, w.d.Apply(func(s device.Tx) {
				if lot(leg) != last {
					choices.Set(s.State, state.Row(draw[:]), lot(leg))
				}
			})
		case late:
			none = tooSlow(p.Last(), hop.Label)
		case errors.Is(why, uplink.ErrOffline):
			return nil, nil, why
		case none == nil || outbox.Hopeless(none):
			none = fmt.Errorf("no leg of the alias %s can be reached; %s: %w", p.Last(), hop.Label, why)
		}
	}
	return nil, none, nil
}

func tooSlow(address keys.Address, leg string) error {
	return wire.Unavailable.Errorf("no leg of the alias %s can be reached; the server of %s does not answer", address, leg)
}
