package kiosk

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/vouch"
)

// head is a post of text or mail whose signatures hold.
type head struct {
	target.Post
	wire.Listed
	target.Pointer
	message *tism.TISM
}

// browse returns the posts among some entries, in order, and where the next start.
func (p *Publication) browse(ctx context.Context, request wire.BrowseRequest) ([]*head, target.EntryID, error) {
	request.Name, request.Links = p.Name, p.chain.links
	browsed, err := wire.Browse.Call(ctx, p.kiosk.operator, request)
	if err != nil {
		return nil, target.EntryID{}, err
	}
	opened, missing := map[target.EntryID]*head{}, map[target.ID][]target.EntryID{}
	for _, listed := range browsed.Posts {
		var known bool
		if opened[listed.Entry], known = p.kiosk.heads.get(listed.Entry); !known {
			missing[listed.Target] = append(missing[listed.Target], listed.Entry)
		}
	}
	for id, entries := range missing {
		access := p.chain.access[id]
		err := wire.FetchAll(ctx, p.kiosk.operator, wire.Listing{Target: id}, &access.Descriptor, entries, func(items []target.Item) error {
			for _, item := range items {
				opened[item.Entry.ID()] = p.kiosk.open(access, item)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, target.EntryID{}, err
		}
	}
	var heads []*head
	for _, listed := range browsed.Posts {
		if h := opened[listed.Entry]; h != nil {
			heads = append(heads, h)
		}
	}
	return heads, browsed.Next, nil
}

// open returns nil for a notice, and for whatever does not open or is wrongly signed.
func (k *Kiosk) open(access *target.Access, item target.Item) (h *head) {
	id, weight := item.Entry.ID(), 0
	if post, err := access.Open(item); err == nil && (post.Type == tism.Text || post.Type == tism.Mail) {
		h, weight = &head{post, wire.Listed{Target: access.ID, Entry: id}, *item.Entry.Pointer, item.TISM}, int(item.Weight())+tism.MaxHead/2
	}
	k.heads.put(id, h, weight, lasting)
	return h
}

// verdicts say how far some signers can be believed.
type verdicts map[keys.Certificate]people.Trust

func (v verdicts) forged(h *head) bool {
	return v[h.Author] == people.Forged || v[h.Sender] == people.Forged
}

// judge adds the signers of posts.
func (k *Kiosk) judge(ctx context.Context, heads []*head, v verdicts) error {
	var fresh []keys.Certificate
	for _, h := range heads {
		for _, c := range []keys.Certificate{h.Author, h.Sender} {
			var known bool
			if v[c], known = k.trust.get(c); !known {
				fresh = append(fresh, c)
			}
		}
	}
	judged, err := vouch.Judge(ctx, k.operator, fresh...)
	for c, trust := range judged {
		v[c] = trust
		k.trust.put(c, trust, 0, briefly)
	}
	return err
}
