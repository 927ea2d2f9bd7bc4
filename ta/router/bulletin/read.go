package bulletin

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// maxPages bounds what one request looks through for something that passes its sieve.
const maxPages = 8

// Read serves [wire.Bulletins] to a device of an account.
func (b *Board) Read(ctx context.Context, account keys.Name, request wire.BulletinRequest) (wire.BulletinPage, error) {
	if len(request.Sieve) > wire.MaxSieve {
		return wire.BulletinPage{}, wire.TooLarge.Errorf("a sieve may have %d filters", wire.MaxSieve)
	}
	b.mu.Lock()
	b.readers[account] = true
	b.mu.Unlock()
	if request.Latest {
		end, err := public.ReadBulletins(b.config.Store, bulletinbook.Book.End)
		return wire.BulletinPage{Next: end}, err
	}
	reply := wire.BulletinPage{Next: request.After, More: true}
	for pages := 0; pages < maxPages && reply.More && len(reply.Announcements) == 0; pages++ {
		page, err := b.page(reply.Next)
		if err != nil {
			return wire.BulletinPage{}, err
		}
		reply.Next, reply.More, reply.Missed = page.Next, page.More, reply.Missed || page.Missed
		if reply.Announcements, err = b.sift(ctx, page.Records, request.Sieve); err != nil {
			return wire.BulletinPage{}, err
		}
	}
	return reply, nil
}

func (b *Board) sift(ctx context.Context, records []bulletinbook.Record, sieve []filter.Filter) (kept []wire.Announcement, _ error) {
	for _, r := range records {
		if err := ctx.Err(); err != nil {
			return nil, wire.Unavailable.Wrap(err)
		}
		if r.Withdrawal != nil {
			continue
		}
		circular, ok := b.open(r)
		a, err := circular.Read()
		if !ok || err != nil || len(sieve) > 0 && !slices.ContainsFunc(sieve, func(f filter.Filter) bool { return f.Match(a.Attrs) }) {
			continue
		}
		signer, err := b.signer(a.Name.Domain)
		if err != nil {
			return nil, err
		}
		// One that is known to be forged is left out. It is judged now, and not as it
		// arrives, since the operator may learn of a key, or block a domain, at any time.
		if a.Verified = slices.Contains(signer.Keys, circular.Key); !signer.Blocked && (a.Verified || len(signer.Keys) == 0) {
			kept = append(kept, a)
		}
	}
	return kept, nil
}

// signer returns what is known of a domain's agent. It asks nobody, or strangers
// could have this agent look up any name.
func (b *Board) signer(domain keys.Domain) (wire.Peer, error) {
	if domain == b.config.Domain {
		return wire.Peer{Keys: []keys.Public{b.config.Signer.Public()}}, nil
	}
	return b.config.Store.Peer(domain)
}
