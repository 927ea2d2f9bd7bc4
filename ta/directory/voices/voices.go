// Package voices reads what the members of a tree have themselves signed in its directory.
package voices

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/members"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Directory gives verified records, as a keeper does.
type Directory interface {
	Get(context.Context, record.Query) ([]record.Leased, error)
}

// Roll says who the members are, as [members.Roll] does.
type Roll interface {
	Members() ([]members.Member, <-chan struct{})
	WithKey(keys.Public) (members.Member, bool)
}

// Reader reads.
type Reader struct {
	Directory Directory
	Roll      Roll
}

// Statement is a value that is signed with the key on a member's card.
type Statement struct {
	By    members.Member
	Value []byte
}

// Read returns the statements under a key. After an error they may be only some.
func (r Reader) Read(ctx context.Context, key record.Key) (all []Statement, _ error) {
	query := record.Query{Key: key, Form: record.Signed}
	records, err := r.Directory.Get(ctx, query)
	if errors.Is(err, wire.TooLarge) {
		records, err = r.oneByOne(ctx, query)
	}
	for _, l := range records {
		if member, ok := r.Roll.WithKey(l.Record.Slot.Signer); ok {
			all = append(all, Statement{member, l.Record.Value})
		}
	}
	return all, err
}

// oneByOne asks for each member's records apart, when many have together put more under
// a key than one get reads.
func (r Reader) oneByOne(ctx context.Context, query record.Query) ([]record.Leased, error) {
	// budget is shared out among the members, so that memory does not grow with a flood.
	const atOnce, budget = 8, 32 << 20
	roll, _ := r.Roll.Members()
	answers := make([][]record.Leased, len(roll))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, member := range roll {
		group.Go(func() error {
			records, err := r.Directory.Get(ctx, record.Query{Key: query.Key, Form: query.Form, Signer: member.Key})
			room := budget / len(roll)
			for _, l := range records {
				if room -= len(l.Record.Value) + 512; room >= 0 {
					answers[i] = append(answers[i], l)
				}
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(answers...), err
}
